// The flow of requests through one function's stages.

#include "runtime/Pipeline.h"

#include "runtime/format/Expression.h"
#include "runtime/format/Footprint.h"

#include <algorithm>

namespace stagecut::runtime {

Pipeline::Pipeline(const format::Function &function, size_t index,
                   std::span<const std::unique_ptr<Device>> devices)
    : function(function), functionIndex(index),
      usefulDepth(format::pipelineDepth(function)),
      stages(function.stages_size()), channels(function.channels_size()) {
  for (int i = 0; i < function.stages_size(); ++i) {
    Stage &stage = stages[i];
    stage.spec = &function.stages(i);
    stage.pipeline = this;
    stage.position = i;
    stage.code = devices[stage.spec->index()]->prepare(*stage.spec);
    stage.slots.resize(stage.spec->reads_size() + stage.spec->writes_size());
    stage.symbols.reserve(std::max(function.symbols_size(),
                                   function.microbatch().symbols_size()));
    connect(stage);
  }
  reserveBuffers();
}

static void appendOnce(std::vector<Stage *> &stages, Stage *stage) {
  if (std::find(stages.begin(), stages.end(), stage) == stages.end())
    stages.push_back(stage);
}

void Pipeline::connect(Stage &stage) {
  for (int index : stage.spec->reads()) {
    Channel &channel = channels[index];
    if (!channel.writer)
      continue;
    appendOnce(channel.users, &stage);
    appendOnce(channel.writer->consumers, &stage);
    appendOnce(stage.producers, channel.writer);
  }
  for (int index : stage.spec->writes()) {
    channels[index].writer = &stage;
    channels[index].users.push_back(&stage);
  }
}

void Pipeline::reserveBuffers() {
  std::vector<format::ChannelBuffers> planned =
      format::planChannelBuffers(function);
  for (int index = 0; index < function.channels_size(); ++index) {
    Channel &channel = channels[index];
    const format::ChannelBuffers &buffers = planned[index];
    if (buffers.count == 0)
      continue;
    channel.memory = Mapping::reserve(buffers.bytes(), "a channel");
    channel.held.resize(buffers.count);
    for (size_t i = buffers.count; i-- > 0;)
      channel.free.push_back(channel.memory.data() + i * buffers.stride);
    for (Stage *user : channel.users)
      user->buffered.push_back(index);
  }
}

void Pipeline::addSpareRequest() {
  Request &request = requests.emplace_back();
  request.pipeline = this;
  request.symbols.resize(function.symbols_size());
  request.buffers.resize(channels.size());
  recycle(request);
}

void Pipeline::recycle(Request &request) {
  request.following = spare;
  spare = &request;
}

Request &Pipeline::admit(const Binding &binding,
                         std::span<const StagecutOutput> outputs,
                         std::vector<Stage *> &ready) {
  if (!spare)
    addSpareRequest();
  Request &request = *spare;
  spare = request.following;

  request.following = nullptr;
  request.stagesLeft = stages.size();
  request.symbols = binding.symbols;
  for (int i = 0; i < function.inputs_size(); ++i)
    request.buffers[function.inputs(i).channel()] = {
        static_cast<char *>(const_cast<void *>(binding.inputs[i]->data))};
  for (int i = 0; i < function.outputs_size(); ++i)
    request.buffers[function.outputs(i).channel()] = {
        static_cast<char *>(outputs[i].data)};
  if (function.microbatch().rows() != 0)
    cut(request);

  if (newest)
    newest->following = &request;
  newest = &request;
  for (Stage &stage : stages)
    if (!stage.next) {
      stage.next = &request;
      consider(stage, ready);
    }
  return request;
}

void Pipeline::cut(Request &request) const {
  const format::Microbatch &microbatch = function.microbatch();
  const int64_t *symbols = request.symbols.data();
  request.batch = format::evaluate(microbatch.batch(), symbols);
  request.pieces = format::countPieces(microbatch, request.batch);
  if (request.pieces == 1)
    return;
  for (const auto *ports : {&function.inputs(), &function.outputs()})
    for (const format::Port &port : *ports)
      if (port.cut())
        request.buffers[port.channel()].stride =
            bytesAt(function.channels(port.channel()), symbols) /
            request.batch * microbatch.rows();
}

void Pipeline::consider(Stage &stage, std::vector<Stage *> &ready) {
  if (stage.scheduled || !stage.next)
    return;
  for (const Stage *producer : stage.producers)
    if (producer->finished <= stage.finished)
      return;
  for (int index : stage.buffered)
    if (channels[index].writer == &stage && channels[index].free.empty())
      return;
  stage.scheduled = true;
  ready.push_back(&stage);
}

void Pipeline::fillSymbols(Stage &stage) const {
  const Request &request = *stage.next;
  const format::Microbatch &microbatch = function.microbatch();
  if (microbatch.rows() == 0) {
    stage.symbols = request.symbols;
    return;
  }
  int64_t rows = std::min(microbatch.rows(),
                          request.batch - stage.piece * microbatch.rows());
  stage.symbols.clear();
  for (int index : microbatch.symbols())
    stage.symbols.push_back(index < 0 ? rows : request.symbols[index]);
}

void Pipeline::start(Stage &stage) {
  for (int index : stage.buffered)
    if (Channel &channel = channels[index]; channel.writer == &stage) {
      channel.bufferOf(stage) = channel.free.back();
      channel.free.pop_back();
    }
  auto slot = stage.slots.begin();
  for (const auto *ends : {&stage.spec->reads(), &stage.spec->writes()})
    for (int index : *ends) {
      const Request::Buffer &given = stage.next->buffers[index];
      *slot++ = channels[index].held.empty()
                    ? given.data + stage.piece * given.stride
                    : channels[index].bufferOf(stage);
    }
  fillSymbols(stage);
}

void Pipeline::finish(Stage &stage, std::vector<Stage *> &ready) {
  auto isDone = [&](const Stage *user) {
    return user == &stage || user->finished > stage.finished;
  };
  for (int index : stage.buffered) {
    Channel &channel = channels[index];
    if (std::all_of(channel.users.begin(), channel.users.end(), isDone)) {
      channel.free.push_back(channel.bufferOf(stage));
      consider(*channel.writer, ready);
    }
  }

  Request &request = *stage.next;
  stage.scheduled = false;
  ++stage.finished;
  if (++stage.piece == request.pieces) {
    stage.piece = 0;
    stage.next = request.following;
    if (--request.stagesLeft == 0 && newest == &request)
      newest = nullptr;
  }
  consider(stage, ready);
  for (Stage *consumer : stage.consumers)
    consider(*consumer, ready);
}

} // namespace stagecut::runtime
