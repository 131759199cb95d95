// Loading and saving: damaged artifacts, replaced folders and forks.

#include "test/runtime/Fixture.h"

#include <sys/stat.h>
#include <sys/wait.h>

namespace stagecut::test {
namespace {

class Load : public Fixture {
protected:
  Load() { addChain({0, 1}); }

  /// Makes the function one stage that runs `entry`.
  void useEntry(const char *entry) {
    spec().clear_stages();
    addStage(0, {x}, {y}).set_entry(entry);
  }

  void expectRefused(const std::string &text) {
    EXPECT_THAT(tryLoad(), failsWith(STAGECUT_ARTIFACT_ERROR, text));
    EXPECT_EQ(executable, nullptr);
  }
};

TEST_F(Load, ReportsVersionsAndTypes) {
  EXPECT_EQ(stagecutApiVersion(), STAGECUT_API_VERSION);
  EXPECT_THAT(stagecutVersion(), ::testing::ContainsRegex("^[0-9]+\\."));
  EXPECT_STREQ(stagecutTypeName(STAGECUT_UINT16), "uint16");
  EXPECT_EQ(stagecutTypeSize(STAGECUT_FLOAT64), 8u);
  EXPECT_EQ(stagecutTypeSize(8), 0u);
}

TEST_F(Load, RefusesWhatIsNotAnArtifact) {
  expectRefused("No such file");
  writeFile(artifact, "a model");
  expectRefused("is not an artifact");
  fs::remove(artifact);
  writeFile(artifact / "manifest.pb", "");
  expectRefused("is not a stagecut manifest");
  EXPECT_THAT(stagecutLoad(nullptr, nullptr, &executable),
              failsWith(STAGECUT_INVALID_ARGUMENT, "'artifact' is null"));
}

TEST_F(Load, NoticesAnyDamageToTheManifest) {
  write();
  std::string good = readFile(artifact / "manifest.pb");
  for (size_t i = 0; i < good.size(); ++i) {
    SCOPED_TRACE(i);
    writeFile(artifact / "manifest.pb", good.substr(0, i));
    expectRefused("manifest.pb");
    std::string flipped = good;
    flipped[i] ^= 0x10;
    writeFile(artifact / "manifest.pb", flipped);
    expectRefused("manifest.pb");
  }
}

TEST_F(Load, NoticesDamagedDeviceFiles) {
  for (std::string name : {"device0.so", "device1.so", "device1.weights"}) {
    fs::remove_all(artifact);
    write();
    fs::path path = artifact / name;
    std::string contents = readFile(path);
    contents.back() ^= 1;
    writeFile(path, contents);
    expectRefused(name + "' is damaged: its checksum");
    fs::resize_file(path, 3);
    expectRefused(name + "' is damaged: it has 3 bytes");
    fs::remove(path);
    expectRefused(name + "': No such file");
    mkfifo(path.c_str(), 0600);
    expectRefused(name + "' is not a regular file");
  }
}

TEST_F(Load, RefusesOtherVersions) {
  manifest.set_abi_version(STAGECUT_ABI_VERSION + 1);
  write();
  expectRefused("kernel ABI version");

  format::Envelope envelope;
  ASSERT_TRUE(envelope.ParseFromString(readFile(artifact / "manifest.pb")));
  envelope.set_format_version(99);
  writeFile(artifact / "manifest.pb", envelope.SerializeAsString());
  expectRefused("format version 99");
}

TEST_F(Load, RefusesOtherProcessorsButReadsTheirPlans) {
  manifest.mutable_target()->add_features("warp");
  write();
  expectRefused("the feature 'warp'");
  manifest.mutable_target()->set_architecture("vax");
  write();
  expectRefused("the architecture vax");

  char *json = nullptr;
  ASSERT_EQ(stagecutReadPlan(artifact.c_str(), &json), STAGECUT_OK);
  EXPECT_THAT(json, HasSubstr("\"stages\""));
  free(json);
}

#ifdef __x86_64__
TEST_F(Load, NamesTheFeaturesThatAreMissing) {
  if (__builtin_cpu_supports("avx512f"))
    GTEST_SKIP() << "this processor has every feature";
  manifest.mutable_target()->add_features("avx512f");
  manifest.mutable_target()->add_features("avx512bw");
  write();
  expectRefused("needs avx512f, avx512bw, which this processor lacks");
}
#endif

TEST_F(Load, RefusesCodeThatCannotRun) {
  useEntry("absent");
  write();
  expectRefused("device0.so has no entry 'absent'");
  writeFile(folder / "text", std::string(100, 't'));
  write((folder / "text").c_str());
  expectRefused("cannot load device0.so");
}

TEST_F(Load, RefusesBadThreadCounts) {
  write();
  EXPECT_THAT(tryLoad(-1), failsWith(STAGECUT_INVALID_ARGUMENT, "threads"));
  EXPECT_THAT(tryLoad(1025), failsWith(STAGECUT_INVALID_ARGUMENT, "1024"));
}

TEST_F(Load, IdleDevicesGetNoThreads) {
  spec().mutable_stages(1)->set_index(0);
  load(3);
  EXPECT_EQ(stagecutDeviceCount(executable), 2u);
  EXPECT_EQ(stagecutDeviceThreads(executable, 0), 3);
  EXPECT_EQ(stagecutDeviceThreads(executable, 1), 0);
  EXPECT_THAT(run({1}), ElementsAre(3));
}

TEST_F(Load, ReplacedArtifactGivesTheNewCode) {
  useEntry("version");
  weights = "";
  load();
  write(FAKE_DEVICE_2);
  for (int round = 0; round < 2; ++round) {
    StagecutExecutable *newer = nullptr;
    ASSERT_EQ(stagecutLoad(artifact.c_str(), nullptr, &newer), STAGECUT_OK);
    Call call({0});
    ASSERT_EQ(call.run(stagecutFunction(newer, 0)), STAGECUT_OK);
    EXPECT_THAT(call.y, ElementsAre(2));
    EXPECT_THAT(run({0}), ElementsAre(1));
    stagecutUnload(newer);
  }
  ASSERT_EQ(tryLoad(), STAGECUT_OK);
  EXPECT_THAT(run({0}), ElementsAre(2));
}

TEST_F(Load, RunsAndSavesAfterItsFolderIsGone) {
  useEntry("addWeight");
  // More than a huge page, and not a whole number of pages.
  int64_t count = 300'001;
  Values values(count, 40);
  weights = std::string(reinterpret_cast<char *>(values.data()), count * 8);
  load(2);
  fs::remove_all(artifact);
  EXPECT_THAT(run({count, 2}), ElementsAre(count + 40, 42));

  // The second replaces the first.
  ASSERT_EQ(stagecutSave(executable, artifact.c_str()), STAGECUT_OK);
  ASSERT_EQ(stagecutSave(executable, artifact.c_str()), STAGECUT_OK);
  EXPECT_THAT(stagecutSave(executable, folder.c_str()),
              failsWith(STAGECUT_ARTIFACT_ERROR, "will not replace"));
  ASSERT_EQ(tryLoad(), STAGECUT_OK);
  EXPECT_THAT(run({count, 3}), ElementsAre(count + 40, 43));
}

TEST_F(Load, UnloadingReleasesDescriptors) {
  auto countDescriptors = [] {
    return std::distance(fs::directory_iterator("/proc/self/fd"), {});
  };
  load();
  unload();
  auto before = countDescriptors();
  load();
  unload();
  EXPECT_EQ(countDescriptors(), before);
}

TEST_F(Load, ForkedChildGetsAnErrorAndCanUnload) {
  load(2);
  Call pending({1});
  pending.submit(function);
  pid_t child = fork();
  if (child == 0) {
    alarm(30);
    Call call({1});
    bool refused = call.run(function) == STAGECUT_FORKED &&
                   stagecutWait(pending.request, -1) == STAGECUT_FORKED &&
                   stagecutStartTrace(executable) == STAGECUT_FORKED;
    stagecutAbandon(pending.request);
    unload();
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(pending.wait(), STAGECUT_OK);
  EXPECT_THAT(run({1}), ElementsAre(3));
}

} // namespace
} // namespace stagecut::test
