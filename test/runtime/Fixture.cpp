// Builds small artifacts whose stages are lambdas.

#include "test/runtime/Fixture.h"

#include "test/runtime/FakeDevice.h"

#include <fstream>
#include <map>

using namespace std::chrono_literals;

namespace stagecut::test {

format::Expression expression(const std::string &postfix) {
  using format::Expression;
  static const std::map<std::string, Expression::Kind> operators = {
      {"+", Expression::ADD},
      {"*", Expression::MULTIPLY},
      {"/", Expression::FLOOR_DIVIDE},
      {"min", Expression::MIN},
      {"max", Expression::MAX}};
  Expression result;
  result.set_text(postfix == "$0" ? "n" : postfix);
  std::istringstream words(postfix);
  for (std::string word; words >> word;) {
    Expression::Token &token = *result.add_tokens();
    if (operators.contains(word)) {
      token.set_kind(operators.at(word));
    } else if (word[0] == '$') {
      token.set_kind(Expression::SYMBOL);
      token.set_value(std::stoll(word.substr(1)));
    } else {
      token.set_value(std::stoll(word));
    }
  }
  return result;
}

void writeFile(const fs::path &path, std::string_view contents) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
}

std::string readFile(const fs::path &path) {
  return format::InputFile(path).read();
}

Body sumPlusOne(int reads) {
  return [reads](const StagecutCall &call, int64_t thread) {
    for (int64_t i = thread; i < call.symbols[0]; i += call.threads) {
      int64_t sum = 1;
      for (int read = 0; read < reads; ++read)
        sum += slot(call, read)[i];
      slot(call, reads)[i] = sum;
    }
  };
}

void Counter::increment() {
  std::lock_guard lock(mutex);
  ++value;
  changed.notify_all();
}

void Counter::waitFor(int count) {
  std::unique_lock lock(mutex);
  EXPECT_TRUE(changed.wait_for(lock, 30s, [&] { return value >= count; }))
      << "the count stayed at " << value << " of " << count;
}

int Counter::get() {
  std::lock_guard lock(mutex);
  return value;
}

Call::Call(Values values)
    : x(std::move(values)), y(x.size(), -1),
      size(static_cast<int64_t>(x.size())),
      input{"x", STAGECUT_INT64, 1, &size, x.data()},
      output{y.data(), y.size() * sizeof(int64_t)} {}

StagecutStatus Call::run(StagecutFunction *function) {
  return stagecutRun(function, &input, 1, &output, 1);
}

void Call::submit(StagecutFunction *function) {
  ASSERT_EQ(stagecutSubmit(function, &input, 1, &output, 1, &request),
            STAGECUT_OK)
      << stagecutLastError();
}

Fixture::Fixture() {
  std::string name = fs::temp_directory_path() / "stagecut-test-XXXXXX";
  folder = mkdtemp(name.data());
  artifact = folder / "model.cut";

  manifest.set_abi_version(STAGECUT_ABI_VERSION);
  manifest.mutable_target()->set_name("test");
#ifdef __x86_64__
  manifest.mutable_target()->set_architecture("x86_64");
  manifest.mutable_target()->add_features("sse4.2");
#else
  manifest.mutable_target()->set_architecture("aarch64");
  manifest.mutable_target()->add_features("neon");
#endif
  manifest.add_functions()->set_name("main");
  format::Symbol &symbol = *spec().add_symbols();
  symbol.set_name("n");
  symbol.set_max(64);
  format::Port &input = *spec().add_inputs();
  input.set_name("x");
  input.set_channel(addChannel());
  format::Port &output = *spec().add_outputs();
  output.set_name("y");
  output.set_channel(addChannel());
}

Fixture::~Fixture() {
  unload();
  fs::remove_all(folder);
}

int Fixture::addChannel(const std::vector<std::string> &shape,
                        format::ElementType type, int64_t maxBytes) {
  format::Channel &channel = *spec().add_channels();
  channel.set_type(type);
  channel.set_max_bytes(maxBytes);
  for (const std::string &size : shape)
    *channel.add_shape() = expression(size);
  return spec().channels_size() - 1;
}

format::Stage &Fixture::addStage(int device, const std::vector<int> &reads,
                                 const std::vector<int> &writes, Body body) {
  while (manifest.devices_size() <= device)
    manifest.add_devices();
  format::Stage &stage = *spec().add_stages();
  stage.set_stage(spec().stages_size() - 1);
  stage.set_index(device);
  stage.set_entry(format::concat("hook", bodies.size()));
  stage.mutable_reads()->Add(reads.begin(), reads.end());
  stage.mutable_writes()->Add(writes.begin(), writes.end());
  bodies.push_back(std::move(body));
  return stage;
}

void Fixture::addChain(const std::vector<int> &devices,
                       const std::function<void(int, int64_t)> &observe) {
  int from = x;
  for (size_t i = 0; i < devices.size(); ++i) {
    int to = i + 1 == devices.size() ? y : addChannel();
    addStage(devices[i], {from}, {to},
             [=, add = sumPlusOne()](const StagecutCall &call, int64_t thread) {
               if (observe && thread == 0)
                 observe(static_cast<int>(i), *slot(call, 0));
               add(call, thread);
             });
    from = to;
  }
}

void Fixture::cutInto(int64_t rows) {
  format::Microbatch &microbatch = *spec().mutable_microbatch();
  microbatch.set_rows(rows);
  *microbatch.mutable_batch() = expression("$0");
  microbatch.add_symbols(-1);
  spec().mutable_inputs(0)->set_cut(true);
  spec().mutable_outputs(0)->set_cut(true);
}

void Fixture::write(const char *code) {
  FakeHook hook = {
      [](void *context, int number, const StagecutCall *call, int64_t thread) {
        static_cast<Fixture *>(context)->bodies[number](*call, thread);
      },
      this};
  std::string bytes = weights.value_or(
      std::string(reinterpret_cast<char *>(&hook), sizeof hook));
  format::ArtifactWriter writer(artifact);
  for (int i = 0; i < manifest.devices_size(); ++i) {
    format::Device &device = *manifest.mutable_devices(i);
    fs::path path = writer.pathOf(format::executableName(i));
    fs::copy_file(code, path);
    *device.mutable_executable() = format::describeFile(path);
    format::FileWriter file(writer.pathOf(format::weightsName(i)));
    file.append(bytes.data(), bytes.size());
    *device.mutable_weights() = file.finish();
  }
  writer.commit(manifest);
}

StagecutStatus Fixture::tryLoad(int threads) {
  unload();
  StagecutLoadOptions options = {threads};
  StagecutStatus status = stagecutLoad(artifact.c_str(), &options, &executable);
  if (executable)
    function = stagecutFunction(executable, 0);
  return status;
}

void Fixture::load(int threads) {
  write();
  if (tryLoad(threads) != STAGECUT_OK)
    throw std::runtime_error(stagecutLastError());
}

void Fixture::unload() {
  stagecutUnload(executable);
  executable = nullptr;
  function = nullptr;
}

Values Fixture::run(Values input) {
  Call call(std::move(input));
  EXPECT_EQ(call.run(function), STAGECUT_OK) << stagecutLastError();
  return call.y;
}

} // namespace stagecut::test
