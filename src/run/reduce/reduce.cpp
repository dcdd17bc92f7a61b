#include "reduce/reduce.h"

#include "front/opencl/request.h"
#include "front/ptx/front_end.h"
#include "kernel/geometry.h"
#include "launch/launch_file.h"
#include "reduce/flatten.h"
#include "reduce/goal.h"
#include "reduce/host_program.h"
#include "reduce/ptx.h"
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

/// A launch whose program is yet to be made from its source.
struct Candidate {
  Launch launch;
  Source source;
};

class Reducer {
public:
  Reducer(Launch launch, const Options &asked)
      : options(asked), original(launch.program), best{std::move(launch), {}},
        goal(best.launch, options) {}

  Reproducer reduce() {
    reduceSource();
    std::vector<std::string_view> texts;
    for (const compile::SourceFile &file : files)
      texts.push_back(file.text);
    Size before = sizeOf(best.launch, texts);
    if (goal.finding)
      reduceGroups();
    reduceInputs();
    uint64_t strings = options.rename ? rename() : countStrings(best.source);

    std::optional<Success> last = attempt(best);
    if (!last)
      fail("the {} does not come on every run, so it cannot be kept", kept());
    Size after = sizeOf(best.launch, std::array{std::string_view(render(best.source).text)});
    return {std::move(best.launch), last->finding, before, after, strings};
  }

private:
  std::string_view kept() const { return goal.name(); }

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
    buildLog.clear();
    try {
      return goal.attempt(candidate.launch, groups,
                          [&](const findings::Frame &found, const findings::Frame &wanted) {
                            return source.originOf(found.line) == wanted.line;
                          });
    } catch (const engine::BuildFailure &failure) {
      buildLog = fmt::format(":\n{}", failure.what());
      return std::nullopt;
    }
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
    std::optional<Groups> groups =
        fewestGroups(goal.suspects(best.launch), geometry.groups,
                     [&](const Groups &some) { return attempt(best, some).has_value(); });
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
    keepReadBytes(smaller.launch, read);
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
  std::vector<compile::SourceFile> files;
  UserNames names;
  Candidate best;
  Goal goal;
  std::vector<launch::RangeSet> read; ///< By `best`.
  std::string buildLog;               ///< Why the last candidate did not compile.
};

} // namespace

Reproducer reduce(Launch launch, const Options &options) {
  if (!launch.program->units.empty())
    return Reducer(std::move(launch), options).reduce();
  if (!engine::ptx::holdsPtx(*launch.program))
    fail("the launch has only a program binary, and no source to reduce");
  return reducePtx(std::move(launch), options);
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
    if (!reproducer.launch.program->units.empty())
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
