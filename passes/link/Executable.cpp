#include "passes/link/Executable.h"

#include "lld/Common/Driver.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "runtime/format/Files.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

namespace stagecut {
namespace {

/// The kernels are already unrolled and vectorised, so they only need tidying.
constexpr StringLiteral tidyingPasses =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop(loop-rotate),loop-mssa(licm),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg,adce)";

std::unique_ptr<llvm::TargetMachine> createMachine(const Target &target) {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  });
  llvm::Triple triple(target.architecture + "-unknown-linux-gnu");
  std::string error;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, triple.isX86() ? "x86-64" : "generic",
                                "+" + llvm::join(target.features, ",+"),
                                llvm::TargetOptions(), llvm::Reloc::PIC_));
}

void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, tidyingPasses));
  passes.run(module, modules);
}

void writeObject(llvm::Module &module, const Target &target,
                 const std::string &path) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(target);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("tune-cpu", target.tuning);
    // Without this, LLVM splits AVX-512 vectors in two for some processors.
    function.addFnAttr("prefer-vector-width",
                       std::to_string(8 * target.vectorBytes));
    function.setDoesNotThrow();
  }
  optimize(module, *machine);

  SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr,
                               llvm::CodeGenFileType::ObjectFile);
  passes.run(module);
  format::FileWriter file(path);
  file.append(object.data(), object.size());
  file.finish();
}

LogicalResult link(Location location, ArrayRef<const char *> arguments) {
  SmallVector<const char *> command{"ld.lld", "-shared", "--threads=1",
                                    "--no-mmap-output-file"};
  llvm::append_range(command, arguments);
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  // LLD keeps its state in globals.
  static std::mutex oneAtATime;
  std::scoped_lock lock(oneAtATime);
  if (lld::lldMain(command, stream, stream, {{lld::Gnu, &lld::elf::link}})
          .retCode != 0)
    return emitError(location) << "cannot link: " << StringRef(messages).trim();
  return success();
}

} // namespace

LogicalResult writeExecutable(ModuleOp code, const Target &target,
                              const std::filesystem::path &path) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(code, context);
  if (!module)
    return failure();
  std::string object = path.string() + ".o";
  writeObject(*module, target, object);

  // An empty library of the same name records the need for the target's libm,
  // which the compiling machine may not have.
  std::string emptyObject = path.string() + ".empty.o";
  std::string libm = path.string() + ".libm";
  llvm::Module empty("libm", context);
  writeObject(empty, target, emptyObject);
  return success(
      succeeded(link(code.getLoc(), {emptyObject.c_str(), "-soname",
                                     "libm.so.6", "-o", libm.c_str()})) &&
      succeeded(link(code.getLoc(), {object.c_str(), libm.c_str(), "-z", "now",
                                     "-o", path.c_str()})));
}

} // namespace stagecut
