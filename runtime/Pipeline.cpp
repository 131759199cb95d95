// The flow of requests through one function's stages.

#include "runtime/Pipeline.h"

#include "stagecut/abi.h"

#include <algorithm>
#include <set>

namespace stagecut::runtime {

/// Requests and buffers beyond those being worked on. One lets a stage run a
/// request ahead of its reader, and one absorbs uneven timing.
static constexpr size_t slack = 2;

Pipeline::Pipeline(const format::Function &function, size_t index,
                   std::span<const std::unique_ptr<Device>> devices)
    : function(function), functionIndex(index), stages(function.stages_size()),
      channels(function.channels_size()) {
  std::set<int> used;
  for (int i = 0; i < function.stages_size(); ++i) {
    Stage &stage = stages[i];
    stage.spec = &function.stages(i);
    stage.pipeline = this;
    stage.position = i;
    stage.code = devices[stage.spec->index()]->prepare(*stage.spec);
    stage.slots.resize(stage.spec->reads_size() + stage.spec->writes_size());
    connect(stage);
    used.insert(stage.spec->index());
  }
  // Devices that hold several stages each wait on one another more often.
  usefulDepth = std::min(stages.size(), 2 * used.size()) + slack;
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
  std::set<int> outputs;
  for (const format::Port &output : function.outputs())
    outputs.insert(output.channel());
  for (int index = 0; index < function.channels_size(); ++index) {
    Channel &channel = channels[index];
    if (!channel.writer || outputs.contains(index))
      continue;
    size_t distance = channel.users.back()->position - channel.writer->position;
    size_t count = std::min(distance + slack, usefulDepth);
    size_t stride =
        alignUp(function.channels(index).max_bytes(), STAGECUT_ALIGNMENT);
    channel.memory = Mapping::reserve(count * stride, "a channel");
    for (size_t i = count; i-- > 0;)
      channel.free.push_back(channel.memory.data() + i * stride);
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

  request.number = admitted++;
  request.following = nullptr;
  request.stagesLeft = stages.size();
  request.symbols = binding.symbols;
  for (int i = 0; i < function.inputs_size(); ++i)
    request.buffers[function.inputs(i).channel()] =
        const_cast<void *>(binding.inputs[i]->data);
  for (int i = 0; i < function.outputs_size(); ++i)
    request.buffers[function.outputs(i).channel()] = outputs[i].data;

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

void Pipeline::consider(Stage &stage, std::vector<Stage *> &ready) {
  if (stage.scheduled || !stage.next)
    return;
  for (const Stage *producer : stage.producers)
    if (producer->finished <= stage.next->number)
      return;
  for (int index : stage.buffered)
    if (channels[index].writer == &stage && channels[index].free.empty())
      return;
  stage.scheduled = true;
  ready.push_back(&stage);
}

void Pipeline::start(Stage &stage) {
  std::vector<void *> &buffers = stage.next->buffers;
  for (int index : stage.buffered)
    if (Channel &channel = channels[index]; channel.writer == &stage) {
      buffers[index] = channel.free.back();
      channel.free.pop_back();
    }
  auto slot = stage.slots.begin();
  for (int index : stage.spec->reads())
    *slot++ = buffers[index];
  for (int index : stage.spec->writes())
    *slot++ = buffers[index];
}

void Pipeline::finish(Stage &stage, std::vector<Stage *> &ready) {
  Request &request = *stage.next;
  stage.next = request.following;
  stage.scheduled = false;
  ++stage.finished;
  if (--request.stagesLeft == 0 && newest == &request)
    newest = nullptr;

  auto isDone = [&](Stage *user) { return user->finished > request.number; };
  for (int index : stage.buffered) {
    Channel &channel = channels[index];
    if (std::all_of(channel.users.begin(), channel.users.end(), isDone)) {
      channel.free.push_back(request.buffers[index]);
      consider(*channel.writer, ready);
    }
  }
  consider(stage, ready);
  for (Stage *consumer : stage.consumers)
    consider(*consumer, ready);
}

} // namespace stagecut::runtime
