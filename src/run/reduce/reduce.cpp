#include "reduce/reduce.h"

#include "front/opencl/request.h"
#include "kernel/geometry.h"
#include "launch/launch_file.h"
#include "reduce/flatten.h"
#include "reduce/groups.h"
#include "reduce/host_program.h"
#include "reduce/rename.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::reduce {
namespace {

using launch::Launch;

constexpr const char *sourceName = "kernel.cl";

/// The options that still mean something once the source is preprocessed.
std::string remainingOptions(const std::string &options) {
  std::vector<std::string> kept =
      compile::splitOptions(options).value_or(std::vector<std::string>());
  std::erase_if(kept, [](const std::string &option) { return !option.starts_with("-cl-"); });
  return join(kept, " ");
}

/// Forgets the bytes that the kernel does not read.
void keepReadBytes(launch::Memory &memory, const launch::RangeSet &read) {
  launch::RangeSet kept;
  for (const launch::Range &range : read.ranges())
    kept.add(memory.written.slice(range), range.begin);
  std::vector<uint8_t> bytes(memory.bytes.size());
  for (const launch::Range &range : kept.ranges())
    std::copy(memory.bytes.data() + range.begin, memory.bytes.data() + range.end,
              bytes.data() + range.begin);
  memory.bytes = std::move(bytes);
  memory.written = std::move(kept);
}

bool agreesWhereWritten(const launch::Memory &memory, const launch::Memory &expected) {
  return std::ranges::all_of(memory.written.ranges(), [&](const launch::Range &range) {
    return std::equal(memory.bytes.data() + range.begin, memory.bytes.data() + range.end,
                      expected.bytes.data() + range.begin);
  });
}

Size sizeOf(const Launch &launch, std::span<const compile::SourceFile> files) {
  Size size{files.size(), 0, engine::Geometry(launch).groups, 0};
  for (const compile::SourceFile &file : files)
    size.sourceLines += splitLines(file.text).size();
  for (const launch::Memory &memory : launch.memory)
    size.inputBytes += countBytes(memory.written);
  return size;
}

/// A launch whose program is yet to be made from its source.
struct Candidate {
  Launch launch;
  Source source;
};

/// What a run of a candidate gave, if that is what is to be kept.
struct Success {
  std::optional<findings::Finding> finding;
  std::vector<launch::RangeSet> read;
};

class Reducer {
public:
  Reducer(Launch launch, const Options &asked)
      : options(asked), original(launch.program), best{std::move(launch), {}} {}

  Reproducer reduce() {
    runOriginal();
    reduceSource();
    Size before = sizeOf(best.launch, files);
    if (goal)
      reduceGroups();
    reduceInputs();
    uint64_t strings = options.rename ? rename() : countStrings(best.source);

    std::optional<Success> last = attempt(best);
    if (!last)
      fail("the {} does not come on every run, so it cannot be kept", kept());
    compile::SourceFile file{sourceName, render(best.source).text};
    Size after = sizeOf(best.launch, {&file, 1});
    return {std::move(best.launch), last->finding, before, after, strings};
  }

private:
  std::string_view kept() const { return goal ? "finding" : "result"; }

  engine::RunOptions runOptions() const {
    engine::RunOptions run = options.run;
    run.print = [](std::string_view) {};
    return run;
  }

  void runOriginal() {
    if (original->units.empty())
      fail("the launch has only a program binary, and no source to reduce");
    engine::checkSize(best.launch);
    Launch after = best.launch;
    engine::Result result = engine::Program(original).run(after, runOptions());
    if (options.suppresses)
      std::erase_if(result.findings, options.suppresses);
    if (result.outcome != engine::Outcome::Finished &&
        (options.keepResults || result.findings.empty()))
      fail("the launch timed out{}",
           options.keepResults ? ", so it has no results to keep" : " before it had a finding");
    if (options.keepResults)
      results = std::move(after.memory);
    else if (result.findings.empty())
      fail("the launch has no finding; --keep-results makes a reproducer of its results instead");
    else if (options.finding - 1 >= result.findings.size())
      fail("--finding {}: the launch has {}", options.finding,
           counted(result.findings.size(), "finding"));
    else
      goal = result.findings[options.finding - 1];
    if (goal && result.findings.size() > 1)
      options.diagnostics.note("keeping finding {} of {}; --finding chooses another",
                               options.finding, result.findings.size());

    // A launch with fewer groups could wait for ever for one that is gone.
    patience = 5 + 20 * result.kernelSeconds;
    best.launch.local = result.localSize;
    best.launch.number = 0;
    best.launch.hostStack.clear();
    for (launch::Memory &memory : best.launch.memory)
      memory.output.reset();
  }

  bool isGoal(const findings::Finding &finding, const Rendered &source) const {
    auto sameLine = [&](const findings::CallStack &stack, const findings::CallStack &expected) {
      return source.originOf(stack.front().line) == expected.front().line;
    };
    if (finding.kind != goal->kind)
      return false;
    if (finding.kind != findings::FindingKind::DataRace || !finding.related || !goal->related)
      return sameLine(finding.stack, goal->stack);
    const findings::CallStack &other = finding.related->stack;
    return (sameLine(finding.stack, goal->stack) && sameLine(other, goal->related->stack)) ||
           (sameLine(other, goal->stack) && sameLine(finding.stack, goal->related->stack));
  }

  std::shared_ptr<const launch::Program> programOf(const std::string &text) const {
    launch::Program program{.device = original->device};
    program.units.push_back({{{sourceName, text}}, remainingOptions(original->units[0].options)});
    if (program.device) {
      std::erase_if(program.device->macros, [](const std::string &macro) {
        return !macro.starts_with("__OPENCL_C_VERSION__="); // That one chooses the language.
      });
      program.device->undefinedMacros.clear();
    }
    return std::make_shared<const launch::Program>(std::move(program));
  }

  /// Gives the candidate its program, and runs a copy of it.
  std::optional<Success> attempt(Candidate &candidate, const Groups &groups = {}) {
    Rendered source = render(candidate.source);
    candidate.launch.program = programOf(source.text);
    Launch after = candidate.launch;
    engine::RunOptions run = runOptions();
    run.groups = groups;
    run.trackReads = true;
    run.timeoutSeconds = run.timeoutSeconds > 0 ? run.timeoutSeconds : patience;
    engine::Result result;
    try {
      result = engine::Program(after.program).run(after, run);
      buildLog.clear();
    } catch (const engine::BuildFailure &failure) {
      buildLog = fmt::format(":\n{}", failure.what());
      return std::nullopt;
    }
    if (!goal)
      return result.outcome == engine::Outcome::Finished &&
                     std::ranges::equal(after.memory, results, agreesWhereWritten)
                 ? std::optional(Success{std::nullopt, result.read})
                 : std::nullopt;
    for (const findings::Finding &finding : result.findings)
      if (isGoal(finding, source))
        return Success{finding, result.read};
    return std::nullopt;
  }

  bool accept(Candidate candidate) {
    std::optional<Success> success = attempt(candidate);
    if (success) {
      best = std::move(candidate);
      read = std::move(success->read);
    }
    return success.has_value();
  }

  void reduceSource() {
    std::vector<Source> units;
    for (const launch::Unit &unit : original->units) {
      compile::Request request = engine::requestFor(*original, unit);
      std::vector<Token> tokens = flatten(request, files);
      request.options = compile::parseOptions(remainingOptions(unit.options));
      units.push_back(resolveNames(std::move(tokens), request, names));
    }
    if (!accept({best.launch, mergeUsed(std::move(units), best.launch.kernel)}))
      fail("the {} is lost when the source is made into one file{}", kept(), buildLog);
  }

  void reduceGroups() {
    const engine::Geometry geometry(best.launch);
    Groups suspects{geometry.groupNumber(goal->workItem.group)};
    if (goal->related && goal->related->workItem)
      suspects.push_back(geometry.groupNumber(goal->related->workItem->group));
    std::optional<Groups> groups = fewestGroups(suspects, geometry.groups, [&](const Groups &some) {
      return attempt(best, some).has_value();
    });
    if (!groups)
      return;
    Candidate fewer = best;
    if (!keepGroups(*groups, fewer.launch, fewer.source) || !accept(std::move(fewer)))
      options.diagnostics.note("all work-groups stay: the {} that show the finding cannot be "
                               "launched by themselves",
                               groups->size());
  }

  void reduceInputs() {
    Candidate smaller = best;
    for (size_t index = 0; index < read.size(); ++index)
      keepReadBytes(smaller.launch.memory[index], read[index]);
    if (!accept(std::move(smaller)))
      options.diagnostics.warn("all input stays: the {} is lost without the bytes that are unset "
                               "or were not read",
                               kept());
  }

  /// Returns how many strings keep their text.
  uint64_t rename() {
    Candidate renamed = best;
    renamed.launch.kernel = renameIdentifiers(renamed.source, names, best.launch.kernel);
    blankStrings(renamed.source, [&](const std::string &literal) { // __FILE__
      return std::ranges::any_of(files, [&](const compile::SourceFile &file) {
        return literal.find(file.name.substr(file.name.rfind('/') + 1)) != std::string::npos;
      });
    });
    if (!accept(std::move(renamed)))
      fail("the {} is lost when the identifiers are renamed{}", kept(), buildLog);
    uint64_t strings = countStrings(best.source);
    Candidate blanked = best;
    blankStrings(blanked.source, [](const std::string &) { return true; });
    return strings == 0 || accept(std::move(blanked)) ? 0 : strings;
  }

  const Options &options;
  std::shared_ptr<const launch::Program> original;
  std::optional<findings::Finding> goal;
  std::vector<launch::Memory> results; ///< What is kept if there is no goal.
  double patience = 0;

  std::vector<compile::SourceFile> files;
  UserNames names;
  Candidate best;
  std::vector<launch::RangeSet> read; ///< By `best`.
  std::string buildLog;               ///< Why the last candidate did not compile.
};

} // namespace

Reproducer reduce(Launch launch, const Options &options) {
  return Reducer(std::move(launch), options).reduce();
}

void checkFolder(const std::string &folder) {
  std::error_code error;
  if (!std::filesystem::exists(folder, error))
    return;
  if (!std::filesystem::is_directory(folder, error))
    fail("{}: it is not a folder; give -o a new folder", folder);
  if (!std::filesystem::is_empty(folder, error))
    fail("{}: it is not empty; give -o a new folder", folder);
}

void writeReproducer(const Reproducer &reproducer, const std::string &folder) {
  checkFolder(folder);
  std::string remark = "Compare the files that this writes with those from another device.";
  if (const std::optional<findings::Finding> &finding = reproducer.finding)
    remark = fmt::format("kloupe finds: {}, at line {} of the kernel, in work-item {}.",
                         findings::nameOf(finding->kind), finding->stack.front().line,
                         finding->workItem.describe());
  std::error_code ignored;
  const bool existed = std::filesystem::exists(folder, ignored);
  makeFolder(folder);
  try {
    writeFile(folder + "/reproduce.c", hostProgram(reproducer.launch, remark));
    launch::writeLaunchFile(reproducer.launch, folder);
  } catch (...) {
    for (const auto &entry : std::filesystem::directory_iterator(folder, ignored))
      std::filesystem::remove_all(entry, ignored);
    if (!existed)
      std::filesystem::remove(folder, ignored);
    throw;
  }
}

uint64_t countBytes(const launch::RangeSet &bytes) {
  uint64_t count = 0;
  for (const launch::Range &range : bytes.ranges())
    count += range.end - range.begin;
  return count;
}

} // namespace kloupe::reduce
