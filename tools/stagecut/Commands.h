// The subcommands and their options. Each throws if it fails.

#ifndef STAGECUT_TOOLS_STAGECUT_COMMANDS_H
#define STAGECUT_TOOLS_STAGECUT_COMMANDS_H

#include "tools/stagecut/Compiler.h"

namespace stagecut::cli {

struct CompileCommand {
  std::string model;
  std::string output;
  std::string emit;
  CompilerOptions options;

  void execute() const;
};

struct InspectCommand {
  std::string path;
  bool json = false;
  std::string html;
  CompilerOptions options;

  void execute() const;
};

struct AnnotateCommand {
  std::string model;
  std::string output;
  CompilerOptions options;

  void execute() const { annotateModel(model, output, options); }
};

struct VerifyCommand {
  std::string model;
  CompilerOptions options;
  std::vector<std::string> inputs;
  int threads = 0;
  double tolerance = 1e-4;

  void execute() const;
};

/// What `run` and `bench` have in common.
struct RunOptions {
  std::string artifact;
  std::vector<std::string> inputs;
  int threads = 0;
};

struct RunCommand : RunOptions {
  std::string outputDirectory;

  void execute() const;
};

struct BenchCommand : RunOptions {
  std::vector<std::string> dims;
  double seconds = 2;
  std::string trace;
  std::string profile;
  bool steps = false;

  void execute() const;
};

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_COMMANDS_H
