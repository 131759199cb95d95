// The artifact format: writing, replacing, validating and describing.

#include "runtime/format/Expression.h"
#include "runtime/format/PlanJson.h"
#include "runtime/format/Validate.h"
#include "test/runtime/Fixture.h"

#include <nlohmann/json.hpp>

#include <random>

namespace stagecut::test {
namespace {

auto throwsError(const char *text) {
  return ::testing::ThrowsMessage<format::Error>(HasSubstr(text));
}

std::set<std::string> namesIn(const fs::path &folder) {
  std::set<std::string> names;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    names.insert(entry.path().filename());
  return names;
}

class Format : public Fixture {
protected:
  Format() { addChain({0, 1}); }
};

TEST_F(Format, FileWriterMatchesWhatWasAppended) {
  std::mt19937 random(1);
  std::string expected;
  format::FileWriter writer(folder / "file");
  size_t page = format::hugePageBytes;
  for (size_t size : {page, size_t{0}, size_t{7}, 2 * page + 3, page - 1}) {
    std::string piece(size, static_cast<char>('a' + random() % 26));
    writer.append(piece.data(), piece.size());
    expected += piece;
    expected.resize(expected.size() + random() % 2 * (page + 5));
    writer.padTo(expected.size());
  }
  EXPECT_THAT([&] { writer.padTo(1); }, throwsError("cannot pad"));
  format::File file = writer.finish();
  EXPECT_TRUE(readFile(folder / "file") == expected);
  EXPECT_EQ(file.name(), "file");
  EXPECT_EQ(file.bytes(), static_cast<int64_t>(expected.size()));
  EXPECT_EQ(file.checksum(), format::checksum(expected));
}

TEST_F(Format, FullDiskIsAnError) {
  format::FileWriter writer("/dev/full");
  writer.append("x", 1);
  EXPECT_THAT([&] { writer.finish(); }, throwsError("No space left"));
}

TEST_F(Format, ReplacesAnEmptyFolderThenAnArtifact) {
  fs::create_directory(artifact);
  write();
  manifest.mutable_devices()->RemoveLast();
  spec().mutable_stages(1)->set_index(0);
  artifact += "/";
  write();
  EXPECT_EQ(format::readManifest(artifact).SerializeAsString(),
            manifest.SerializeAsString());
  EXPECT_THAT(namesIn(artifact),
              ElementsAre("device0.so", "device0.weights", "manifest.pb"));
  EXPECT_THAT(namesIn(folder), ElementsAre("model.cut"));
}

TEST_F(Format, WritesThroughALink) {
  write();
  fs::create_directory_symlink(artifact, folder / "link");
  artifact = folder / "link";
  manifest.set_compiler_version("newer");
  write();
  EXPECT_TRUE(fs::is_symlink(artifact));
  EXPECT_EQ(format::readManifest(folder / "model.cut").compiler_version(),
            "newer");
}

TEST_F(Format, ReplacesNothingElse) {
  write();
  for (const char *name : {"file", "model.cut/notes.txt", "other/manifest.pb",
                           "bare/device0.so", "nested/device0.so/file"}) {
    writeFile(folder / name, "mine");
    fs::path destination = folder / *fs::path(name).begin();
    EXPECT_THAT([&] { format::ArtifactWriter writer(destination); },
                throwsError("will not replace"));
    EXPECT_EQ(readFile(folder / name), "mine");
  }
  EXPECT_THAT([&] { format::ArtifactWriter writer(folder / "no/such"); },
              throwsError("No such file"));
}

TEST_F(Format, FailedCommitLeavesTheOldArtifact) {
  write();
  std::string before = readFile(artifact / "manifest.pb");
  {
    format::ArtifactWriter writer(artifact);
    EXPECT_THAT([&] { writer.commit(manifest); }, throwsError("device0.so"));
    for (const std::string &name : namesIn(artifact))
      fs::copy_file(artifact / name, writer.pathOf(name));
    writeFile(artifact / "late.txt", "mine");
    EXPECT_THAT([&] { writer.commit(manifest); }, throwsError("late.txt"));
  }
  EXPECT_EQ(readFile(artifact / "manifest.pb"), before);
  EXPECT_EQ(readFile(artifact / "late.txt"), "mine");
  EXPECT_THAT(namesIn(folder), ElementsAre("model.cut"));
}

TEST_F(Format, CommitDropsTemporaryFiles) {
  write();
  format::ArtifactWriter writer(folder / "copy.cut");
  for (const std::string &name : namesIn(artifact))
    fs::copy_file(artifact / name, writer.pathOf(name));
  writeFile(writer.pathOf("device0.o"), "object");
  writer.commit(manifest);
  EXPECT_EQ(namesIn(folder / "copy.cut"), namesIn(artifact));
}

TEST_F(Format, ValidationFindsEachBrokenInvariant) {
  write();
  format::Manifest good = manifest;
  auto expectRefused = [&](const char *text) {
    EXPECT_THAT([&] { format::validate(manifest); }, throwsError(text));
    manifest = good;
  };
  manifest.clear_functions();
  expectRefused("no functions");
  manifest.mutable_devices(0)->mutable_weights()->set_name("../other");
  expectRefused("should be named 'device0.weights'");
  manifest.mutable_devices(0)->set_workspace_bytes(-1);
  expectRefused("a workspace of -1 bytes");
  spec().clear_stages();
  expectRefused("no stages");
  spec().mutable_stages(1)->set_index(2);
  expectRefused("no device 2");
  spec().mutable_stages(1)->set_stage(0);
  expectRefused("out of order");
  spec().mutable_stages(0)->add_reads(y);
  expectRefused("before it is written");
  spec().mutable_stages(0)->add_reads(-1);
  expectRefused("no channel -1");
  spec().mutable_stages(0)->add_writes(x);
  expectRefused("two writers");
  spec().mutable_stages(1)->clear_writes();
  expectRefused("no stage writes output 'y'");
  spec().mutable_stages(0)->add_steps()->add_nodes(0);
  expectRefused("no node 0");
  spec().mutable_outputs(0)->set_channel(x);
  expectRefused("shares its channel");
  spec().add_symbols()->set_name("free");
  expectRefused("symbol 'free'");
  spec().mutable_symbols(0)->set_min(65);
  expectRefused("65..64");
  addChannel({}, format::ELEMENT_TYPE_UNDEFINED);
  expectRefused("no element type 0");
  for (const char *bad : {"", "1 2", "1 +", "+ 1 2", "$1"}) {
    addChannel({bad});
    expectRefused("malformed");
  }
}

TEST_F(Format, ExpressionsRoundDownAndSaturate) {
  auto valueOf = [](const char *text) {
    int64_t n = 5;
    return format::evaluate(expression(text), &n);
  };
  EXPECT_EQ(valueOf("$0 3 * 1 + 9 min 2 max"), 9);
  EXPECT_EQ(valueOf("-7 2 /"), -4);
  EXPECT_EQ(valueOf("7 -2 /"), -4);
  EXPECT_EQ(valueOf("7 0 /"), 0);
  EXPECT_EQ(valueOf("4611686018427387904 $0 *"), INT64_MAX);
  EXPECT_EQ(valueOf("-9223372036854775808 -1 /"), INT64_MAX);
}

TEST_F(Format, RangesHoldEveryValue) {
  std::mt19937 random(2);
  std::function<std::string(int)> generate = [&](int depth) -> std::string {
    if (depth == 0)
      return random() % 2 ? "$0" : std::to_string(int(random() % 41) - 30);
    const char *operators[] = {" +", " *", " /", " min", " max"};
    std::string lhs = generate(depth - 1), rhs = generate(depth - 1);
    return lhs + " " + rhs + operators[random() % 5];
  };
  for (int trial = 0; trial < 500; ++trial) {
    format::Expression size = expression(generate(1 + trial % 3));
    format::Range range = format::rangeOf(size, spec());
    for (int64_t n = 0; n <= 64; ++n) {
      int64_t value = format::evaluate(size, &n);
      ASSERT_TRUE(value >= range.min && value <= range.max) << size.text();
    }
  }
}

TEST_F(Format, PlanSurvivesNamesThatAreNotUtf8) {
  format::Plan::Node &node = *spec().mutable_plan()->add_nodes();
  node.set_name("a\xff\"b");
  node.set_op("Add");
  node.set_module("layer.0");
  node.set_index(-1);
  node.set_stage(3);
  spec().mutable_microbatch()->set_reason("b\xff");
  spec().mutable_plan()->add_stages()->set_weight_bytes(12);
  *spec().mutable_channels(y)->add_shape() = expression("1");
  write();

  auto plan = nlohmann::json::parse(
      format::toJson(format::readManifest(artifact).functions(0)));
  EXPECT_EQ(plan, nlohmann::json::parse(R"({
    "inputs": [{"name": "x", "type": "int64", "shape": ["n"]}],
    "outputs": [{"name": "y", "type": "int64", "shape": ["n", 1]}],
    "symbols": [{"name": "n", "min": 0, "max": 64}],
    "microbatch": {"rows": null, "pieces": 1, "reason": "b\ufffd"},
    "lower_bound_seconds": 0, "devices": [], "transfers": [],
    "stages": [{"stage": 0, "index": 0, "flops": 0, "weight_bytes": 12,
                "peak_bytes": 0, "predicted_seconds": 0}],
    "nodes": [{"name": "a\ufffd\"b", "op": "Add", "module": "layer.0",
               "index": -1, "stage": 3, "inputs": []}]})"));
}

} // namespace
} // namespace stagecut::test
