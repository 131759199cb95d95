// The `stagecut` command: its options, and how it ends.

#include "stagecut/runtime.h"
#include "tools/stagecut/Commands.h"
#include "tools/stagecut/Text.h"

#include <CLI/CLI.hpp>

#include <csignal>
#include <iostream>

using namespace stagecut::cli;

namespace {

constexpr int failureStatus = 1, usageStatus = 2;

/// The compiler parses these values itself, so they pass through as text.
void addCompilerOptions(CLI::App &app, CompilerOptions &options) {
  auto add = [&](const std::string &flags, const char *type, const char *help) {
    std::string name = flags.substr(flags.rfind("--") + 2);
    return app.add_option(flags, CLI::callback_t(), help)
        ->type_name(type)
        ->each([&options, name](const std::string &value) {
          options.emplace_back(name, value);
        });
  };
  add("--devices", "N|LIST",
      "A count of CPU devices, or a list such as cpu,cpu");
  add("--shard", "PATTERN=INDEX[:STAGE]",
      "Put the matching modules on a device; repeats, and a later rule wins")
      ->take_all();
  add("--plan", "FILE",
      "Place the nodes as in this JSON, which inspect --json prints");
  add("--configuration", "NAME",
      "Which of the ONNX file's device configurations counts, or none");
  add("--dim", "NAME=SIZE",
      "Bind a symbol or INPUT:AXIS to a size, a range such as 1..512, or an "
      "expression; repeats")
      ->take_all();
  add("--pin", "INPUT=VALUE", "Fix an input to a constant; repeats")
      ->take_all();
  add("--memory", "SIZE,...",
      "The memory of all devices, such as 4GiB, or of each");
  add("--speed", "SPEED,...", "The relative speed of each device, such as 1,2");
  add("--profile", "FILE", "Cut by the times that bench --profile measured");
  add("--microbatch", "ROWS",
      "The rows in each piece of a batch, or auto (the default) or off");
  add("--target", "CPU", "A processor other than this machine's");
  add("-O,--opt-level", "LEVEL", "-O0 gives plain loops, to check against");
}

template <typename Command>
void addRequestOptions(CLI::App &app, Command &options) {
  app.add_option("-i,--input", options.inputs,
                 "An input as a .npy file; repeats")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  app.add_option(
         "--threads", options.threads,
         "Threads per CPU device; by default the devices divide the cores")
      ->check(CLI::Range(1, 1024));
}

void addRunOptions(CLI::App &app, RunOptions &options) {
  app.add_option("artifact", options.artifact, "A compiled model")->required();
  addRequestOptions(app, options);
}

/// Adds a subcommand that executes `command` once everything is parsed.
template <typename Command>
CLI::App &addCommand(CLI::App &app, const char *name, const char *help,
                     const Command &command) {
  return *app.add_subcommand(name, help)->callback([&] { command.execute(); });
}

int dispatch(int argc, char **argv) {
  CLI::App app("Compiles a model ahead of time into a pipeline over devices.",
               "stagecut");
  app.set_version_flag("--version", concat("stagecut ", stagecutVersion()));
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App *, const CLI::Error &error) {
    return concat("error: ", printable(error.what()),
                  "\nnote: --help lists the commands and their options\n");
  });

  CompileCommand compile;
  CLI::App &compileApp =
      addCommand(app, "compile", "Compile a model into an artifact", compile);
  compileApp
      .add_option("model", compile.model, "An .onnx, ONNX text or .mlir file")
      ->required();
  compileApp
      .add_option("-o,--output", compile.output,
                  "The artifact, by default the model's name with .cut; or the "
                  "file for --emit")
      ->type_name("PATH");
  addCompilerOptions(compileApp, compile.options);
  compileApp
      .add_option("--emit", compile.emit,
                  "Print the MLIR after import, simplify, shard, fuse, split, "
                  "calls, memory or kernels")
      ->type_name("STEP");

  RunCommand run;
  CLI::App &runApp = addCommand(app, "run", "Run one request", run);
  addRunOptions(runApp, run);
  runApp
      .add_option("-o,--output-dir", run.outputDirectory,
                  "Write each output there as NAME.npy, instead of showing it")
      ->type_name("FOLDER");

  InspectCommand inspect;
  CLI::App &inspectApp = addCommand(
      app, "inspect", "Show the inputs, outputs and stages", inspect);
  inspectApp.add_option("path", inspect.path, "A model or an artifact")
      ->required();
  inspectApp.add_flag("--json", inspect.json, "Print the whole plan as JSON");
  inspectApp
      .add_option("--html", inspect.html,
                  "Also write a page with the graph and the timeline")
      ->type_name("FILE");
  addCompilerOptions(inspectApp, inspect.options);

  AnnotateCommand annotate;
  CLI::App &annotateApp =
      addCommand(app, "annotate",
                 "Write the placement into a copy of an ONNX model", annotate);
  annotateApp.add_option("model", annotate.model, "An .onnx or ONNX text file")
      ->required();
  annotateApp.add_option("-o,--output", annotate.output, "The copy")
      ->type_name("FILE")
      ->required();
  addCompilerOptions(annotateApp, annotate.options);

  VerifyCommand verify;
  CLI::App &verifyApp = addCommand(
      app, "verify", "Compare a build with plain loops on one device", verify);
  verifyApp
      .add_option("model", verify.model, "An .onnx, ONNX text or .mlir file")
      ->required();
  addCompilerOptions(verifyApp, verify.options);
  addRequestOptions(verifyApp, verify);
  verifyApp
      .add_option("--tolerance", verify.tolerance,
                  "The largest relative L2 error that passes")
      ->capture_default_str();

  BenchCommand bench;
  CLI::App &benchApp =
      addCommand(app, "bench", "Measure latency and throughput", bench);
  addRunOptions(benchApp, bench);
  benchApp
      .add_option(
          "--dim", bench.dims,
          "A size for generated inputs, by default the largest; repeats")
      ->type_name("SYMBOL=SIZE")
      ->allow_extra_args(false);
  benchApp
      .add_option("--seconds", bench.seconds, "How long each measurement runs")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 3600.0));
  benchApp.add_flag("--steps", bench.steps, "Show the time in each kernel");
  benchApp.add_option("--trace", bench.trace, "Write a trace for Perfetto")
      ->type_name("FILE");
  benchApp
      .add_option("--profile", bench.profile,
                  "Write each kernel's time, for compile --profile")
      ->type_name("FILE");

  try {
    app.parse(argc, argv);
    // Checked here, so that a misspelt command is reported as such.
    if (app.get_subcommands().empty())
      throw CLI::RequiredError("A command");
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : usageStatus;
  }
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  // A closed pipe or a file size limit is then an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    int status = dispatch(argc, argv);
    if (!std::cout.flush())
      fail("cannot write to standard output");
    return status;
  } catch (const CompilerFailure &) {
  } catch (const std::bad_alloc &) {
    std::cerr << "error: out of memory\n";
  } catch (const std::exception &error) {
    std::cerr << "error: " << printable(error.what(), /*keepNewlines=*/true)
              << '\n';
  }
  return failureStatus;
}
