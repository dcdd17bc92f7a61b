#include "assemble/assembler.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "support/files.h"

namespace kloupe::cli {
namespace {

class Asm final : public Command {
  std::string path;
  std::string arch;
  std::string format;
  std::string outputPath;

  void declare(Arguments &arguments) override {
    arguments.positional("FILE", &path, "The source, or - for standard input");
    arguments.option("--arch", "ARCH", &arch, "The GPU, if the source names none or another");
    arguments.option("--format", "FORMAT", &format, "What to write").oneOf({"raw"});
    arguments.option("-o,--output", "FILE", &outputPath, "The file to write").required();
  }

  int run() override {
    try {
      assemble::Source source = assemble::prepareSource(path, readFile(path).text());
      assemble::Assembly assembly =
          assemble::assemble(source, {.arch = arch, .diagnostics = messages()});
      if (!assembly.unresolved.empty())
        throw assemble::SourceError(assembly.unresolved);
      writeFile(outputPath, Bytes(assembly.code, nullptr).text());
    } catch (const assemble::SourceError &error) {
      printError(error.what());
      return status::found;
    }
    return status::ok;
  }
};

const Registration<Asm> registration("asm", Group::Write, "Assemble GPU code",
                                     "kloupe asm kernel.s --into old.bin -o new.bin");

} // namespace
} // namespace kloupe::cli
