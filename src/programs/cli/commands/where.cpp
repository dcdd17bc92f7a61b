// `kloupe where`: chooses between a linked host program and the modules of any other file.
#include "cli/command.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "formats/host/formats.h"
#include "formats/walk.h"
#include "hostcode/scan.h"
#include "hostcode/where/device_code.h"
#include "hostcode/where/print.h"
#include "support/error.h"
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
  std::string pasted; ///< Standard input, if the address is "-".

  void declare(Arguments &arguments) override {
    arguments.positional("FILE", &input.path, "A program, library, object, cubin or PTX file");
    arguments.positional(
        "ADDRESS", &addresses,
        "0x401136, main+0x1d or a line of PTX; - reads a backtrace or compute-sanitizer's report");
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
    std::vector<hostcode::Query> listed;
    for (std::string_view line : splitLines(pasted))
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
  int annotate(Output &output, const std::vector<hostcode::TraceLine> &lines) const {
    std::vector<Answer> answers;
    bool explained = false;
    for (const hostcode::TraceLine &line : lines)
      if (line.answer) {
        explained |= line.culprit && !line.answer->failed;
        answers.push_back(*line.answer);
      }
    if (json)
      hostcode::printAnswersJson(output, answers);
    else
      hostcode::printTrace(output, lines, options.alwaysShowCode);
    output.commit();
    if (answers.empty())
      messages().warn("no frame lies in {}; if it was loaded elsewhere, give --base", input.path);
    return explained ? status::ok : status::found;
  }

  int searchProgram(Output &output, const model::Part &root) {
    std::optional<TemporaryFolder> folder;
    options.path = input.path;
    if (input.path == "-") {
      options.path = folder.emplace().file("program");
      writeFile(options.path, root.load().text());
    }
    options.diagnostics = messages();
    hostcode::Program program(root.load(), options);
    if (readsBacktrace())
      return annotate(output, hostcode::annotateBacktrace(program, pasted));
    std::optional<hostcode::ModuleSearch> kernels;
    const bool isForHost = !options.mapPath.empty() || !options.twinPath.empty();
    std::vector<hostcode::Query> forHost;
    std::vector<std::pair<size_t, Answer>> inKernels;
    for (const hostcode::Query &query : queries()) {
      if (isForHost || query.symbol.empty() || !hostcode::namesKernel(root, query.symbol)) {
        forHost.push_back(query);
        continue;
      }
      if (!kernels)
        kernels = readModules(root, /*needsMachineCode=*/true);
      inKernels.emplace_back(forHost.size() + inKernels.size(),
                             hostcode::locateInModules(*kernels, query));
    }
    std::vector<Answer> answers = program.locate(forHost);
    for (auto &[place, answer] : inKernels)
      answers.insert(answers.begin() + static_cast<ptrdiff_t>(place), std::move(answer));
    return finish(output, answers, {});
  }

  hostcode::ModuleSearch readModules(const model::Part &root, bool needsMachineCode) {
    if (!options.mapPath.empty() || !options.twinPath.empty())
      fail("--map and --twin are for a linked host program, without --kernel or --arch");
    hostcode::ModuleSearch search{{}, !input.kernel.empty(), options.base, options.alwaysShowCode};
    input.lines = true;
    input.forEachModule(root, [&](model::Module &module) {
      if (module.format == "cubin" && search.selected)
        hostcode::restoreCallees(module);
      search.modules.push_back(std::move(module));
    });
    if (!hostcode::preferMachineCode(search.modules) && needsMachineCode)
      fail("{}: an offset into a kernel counts bytes of machine code, and the file has none; "
           "compile for the GPU itself, as with nvcc -arch=sm_90, and select it with --arch",
           input.path);
    return search;
  }

  int searchModules(Output &output, const model::Part &root) {
    hostcode::ModuleSearch search = readModules(root, /*needsMachineCode=*/false);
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
    if (readsBacktrace())
      pasted = readPasted();
    if (hostcode::isSanitizerReport(pasted))
      return annotate(output, hostcode::annotateSanitizerReport(
                                  readModules(root, /*needsMachineCode=*/true), pasted));
    return isProgram(root) ? searchProgram(output, root) : searchModules(output, root);
  }
};

const Registration<Where> registration("where", Group::Host,
                                       "Turn a crash address into a function, file and line",
                                       "kloupe where prog 0x401136 --twin prog-g");

} // namespace
} // namespace kloupe::cli
