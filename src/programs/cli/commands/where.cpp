// `kloupe where`: chooses between a linked host program and the modules of any other file.
#include "cli/command.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "formats/host/formats.h"
#include "formats/walk.h"
#include "hostcode/scan.h"
#include "hostcode/where/backtrace.h"
#include "hostcode/where/in_modules.h"
#include "hostcode/where/print.h"
#include "support/error.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::cli {
namespace {

using hostcode::Answer;

std::string readPasted() {
  Bytes text = readFile("-");
  return withContext("standard input", [&] { return hostcode::pastedText(text.text()); });
}

class Where final : public Command {
  Input input;
  std::vector<std::string> addresses;
  std::string base;
  hostcode::ProgramOptions options;
  std::string outputPath;
  bool json = false;

  void declare(Arguments &arguments) override {
    arguments.positional("FILE", &input.path, "A program, library, object, cubin or PTX file");
    arguments.positional("ADDRESS", &addresses,
                         "0x401136, main+0x1d or a line of PTX; - reads a backtrace");
    arguments.option("--kernel", "NAME", &input.kernel, "The function that the address is in");
    arguments.option("--arch", "ARCH", &input.arch, "The GPU, in a file with code for several");
    arguments.option("--base", "ADDRESS", &base, "Where the file was loaded");
    arguments.option("--map", "MAP", &options.mapPath, "The linker's map, for a stripped program");
    arguments.option("--twin", "REBUILT", &options.twinPath,
                     "The program, or one object of it, rebuilt with -g");
    arguments.option("--debug-dir", "DIR", &options.debugFolders,
                     "A folder of separate debug files");
    arguments.flag("--code", &options.alwaysShowCode, "Always show the instructions around it");
    arguments.json(&json);
    arguments.output(&outputPath);
  }

  bool readsBacktrace() const { return addresses == std::vector<std::string>{"-"}; }

  std::vector<hostcode::Query> queries() const {
    if (!readsBacktrace())
      return {addresses.begin(), addresses.end()};
    std::string text = readPasted();
    std::vector<hostcode::Query> listed;
    for (std::string_view line : splitLines(text))
      if (!trim(line).empty())
        listed.emplace_back(line);
    if (listed.empty())
      fail("standard input holds no address");
    return listed;
  }

  /// A linked host file, unless the options ask for GPU code inside it.
  bool isProgram(const model::Part &root) const {
    using namespace formats::host;
    const formats::Format *format = formats::identify(root);
    if (!format || !input.kernel.empty() || !input.arch.empty())
      return false;
    for (const formats::Format *host : {&elfFormat, &peFormat, &machOFormat})
      if (format->name == host->name)
        return !withContext(input.path, [&] {
                  return readImage(root.load(), Depth::Sections);
                })->relocatable;
    return false;
  }

  int finish(Output &output, std::span<const Answer> answers, hostcode::AnswerStyle style) const {
    if (json)
      hostcode::printAnswersJson(output, answers);
    else
      for (const Answer &answer : answers)
        hostcode::printAnswer(output, answer, style);
    output.commit();
    return std::ranges::any_of(answers, &Answer::failed) ? status::found : status::ok;
  }

  /// Only the frame at fault decides the status: no twin knows of the start-up code around it.
  int annotate(Output &output, hostcode::Program &program) const {
    std::vector<Answer> answers;
    bool explained = false;
    for (hostcode::TraceLine &line : hostcode::annotateBacktrace(program, readPasted())) {
      if (!json)
        output.print("{}\n", printable(line.text));
      if (!line.answer)
        continue;
      if (!json)
        hostcode::printAnswer(output, *line.answer, {true, line.culprit || options.alwaysShowCode});
      explained |= line.culprit && !line.answer->failed;
      answers.push_back(std::move(*line.answer));
    }
    if (json)
      hostcode::printAnswersJson(output, answers);
    output.commit();
    if (answers.empty())
      messages().warn("no frame lies in {}; if it was loaded elsewhere, give --base", input.path);
    return explained ? status::ok : status::found;
  }

  int searchProgram(Output &output, const Bytes &bytes) {
    std::optional<TemporaryFolder> folder;
    options.path = input.path;
    if (input.path == "-") {
      options.path = folder.emplace().file("program");
      writeFile(options.path, bytes.text());
    }
    options.diagnostics = messages();
    hostcode::Program program(bytes, options);
    return readsBacktrace() ? annotate(output, program)
                            : finish(output, program.locate(queries()), {});
  }

  /// ptxas puts a callee that it does not inline inside the kernel's code, and CUDA's tools give a
  /// fault there as an offset into the kernel. So selecting a kernel selects those too.
  static void restoreCallees(model::Module &module) {
    std::vector<model::Function> selected = std::exchange(module.functions, {});
    formats::walk(model::Part::of("", module.bytes), {.lines = true}, [&](formats::Node &node) {
      if (!node.contents.module)
        return;
      module.sourceFiles = node.contents.module->sourceFiles;
      bool insideSelected = false;
      for (model::Function &function : node.contents.module->functions) {
        bool isSelected = std::ranges::count(selected, function.name, &model::Function::name) > 0;
        insideSelected = function.address == 0 ? isSelected : insideSelected;
        if (isSelected || insideSelected)
          module.functions.push_back(std::move(function));
      }
    });
  }

  int searchModules(Output &output, const model::Part &root) {
    if (!options.mapPath.empty() || !options.twinPath.empty())
      fail("--map and --twin are for a linked host program, without --kernel or --arch");
    hostcode::ModuleSearch search{{}, !input.kernel.empty(), options.base, options.alwaysShowCode};
    input.lines = true;
    input.forEachModule(root, [&](model::Module &module) {
      if (module.format == "cubin" && search.selected)
        restoreCallees(module);
      search.modules.push_back(std::move(module));
    });
    // Beside machine code, PTX is only what it was made from, and a host function only its
    // launcher.
    auto isDevice = [](const model::Module &m) {
      return m.isa == model::Isa::Sass || m.isa == model::Isa::Amdgcn;
    };
    if (std::ranges::any_of(search.modules, isDevice))
      std::erase_if(search.modules, std::not_fn(isDevice));
    std::vector<Answer> answers;
    for (const hostcode::Query &query : queries())
      answers.push_back(hostcode::locateInModules(search, query));
    return finish(output, answers, {.decimal = search.modules.front().isa == model::Isa::Ptx});
  }

  int run() override {
    if (input.path == "-" && readsBacktrace())
      fail("the file and the backtrace cannot both come from standard input");
    if (!base.empty()) {
      hostcode::Query number(base);
      if (!number.symbol.empty())
        fail("--base takes an address, such as 0x555555554000, and not '{}'", base);
      options.base = number.value([](uint64_t address) { return address % 4096 == 0; });
    }
    model::Part root = input.open();
    Output output(outputPath);
    return isProgram(root) ? searchProgram(output, root.load()) : searchModules(output, root);
  }
};

const Registration<Where> registration("where", Group::Host,
                                       "Turn a crash address into a function, file and line",
                                       "kloupe where prog 0x401136 --twin prog-g");

} // namespace
} // namespace kloupe::cli
