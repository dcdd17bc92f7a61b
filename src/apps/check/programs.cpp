#include "check/programs.h"

#include "check/program_variables.h"
#include "engine/front_ends.h"
#include "front/opencl/request.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::check {
namespace {

/// Each holds a module and machine code. One that is dropped is compiled again when it is next
/// used, so one with variables is never dropped.
constexpr size_t mostPrograms = 128;

/// Without -cl-std, some drivers take their newest language instead of OpenCL C 1.2. That they have
/// built this source is all the proof there is.
std::unique_ptr<engine::Program> compileAsDriver(const serve::ProgramPointer &source) {
  try {
    return std::make_unique<engine::Program>(source);
  } catch (const engine::BuildFailure &failure) {
    if (!source->device || source->device->version < 200)
      throw;
    auto newer = std::make_shared<launch::Program>(*source);
    newer->device->macros.insert(newer->device->macros.begin(), source->device->version < 300
                                                                    ? "__OPENCL_C_VERSION__=200"
                                                                    : "__OPENCL_C_VERSION__=300");
    try {
      return std::make_unique<engine::Program>(std::move(newer));
    } catch (const engine::BuildFailure &) {
      throw failure;
    }
  }
}

} // namespace

std::optional<std::string> LoadedProgram::refusalOf(const std::string &kernel) const {
  if (!program)
    return refusal;
  if (const auto refused = refusals.find(kernel); refused != refusals.end())
    return refused->second;
  if (keeper == Keeper::Driver && usingVariables.contains(kernel))
    return "it shares program-scope variables with a launch that ran on the driver";
  return std::nullopt;
}

LoadedProgram *Programs::find(const serve::ProgramPointer &source) {
  const auto known = std::ranges::find(loaded, source, &LoadedProgram::source);
  if (known == loaded.end())
    return nullptr;
  loaded.splice(loaded.begin(), loaded, known);
  return &loaded.front();
}

LoadedProgram &Programs::load(const serve::ProgramPointer &source) {
  if (LoadedProgram *known = find(source))
    return *known;
  const auto oldest = std::find_if(loaded.rbegin(), loaded.rend(), [](const LoadedProgram &entry) {
    return entry.keeper == LoadedProgram::Keeper::Nobody;
  });
  if (loaded.size() >= mostPrograms && oldest != loaded.rend())
    loaded.erase(std::next(oldest).base());
  LoadedProgram &entry = loaded.emplace_front(LoadedProgram{source});
  try {
    if (!engine::hasFrontEnd(*source))
      fail("{}", noSource);
    entry.program = compileAsDriver(source);
    entry.usingVariables = kernelsWithVariables(*entry.program);
  } catch (const engine::BuildFailure &failure) {
    entry.refusal = explain(failure);
  } catch (const Error &error) {
    entry.refusal = error.what();
  }
  return entry;
}

void Programs::release(const serve::ProgramPointer &source) {
  std::erase_if(loaded, [&](const LoadedProgram &entry) { return entry.source == source; });
}

std::string explain(const engine::BuildFailure &failure) {
  const std::vector<std::string_view> lines = splitLines(failure.what());
  const auto error = std::ranges::find_if(
      lines, [](std::string_view line) { return line.find("error:") != std::string_view::npos; });
  return fmt::format("the engine cannot compile it: {}",
                     error == lines.end() ? failure.what() : *error);
}

bool mayHaveVariables(const launch::Program &program) {
  return !program.units.empty() && program.device &&
         (program.device->version / 100 == 2 ||
          std::ranges::count(program.device->extensions,
                             "__opencl_c_program_scope_global_variables") != 0);
}

std::string diagnose(const launch::Program &program) {
  try {
    if (program.units.size() == 1)
      return compile::logText(
          compile::checkSyntax(engine::requestFor(program, program.units.front())).diagnostics);
    const engine::Program linked(std::make_shared<const launch::Program>(program));
    return {};
  } catch (const Error &error) {
    return error.what();
  }
}

} // namespace kloupe::check
