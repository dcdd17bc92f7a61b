#include "driver/variant.h"

#include "clsource/includes.h"
#include "launch/file/find.h"
#include "launch/launch_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::driver {
namespace {

namespace fs = std::filesystem;

bool isPtx(std::string_view text) {
  return std::ranges::any_of(
      splitLines(text), [](std::string_view line) { return trim(line).starts_with(".target"); });
}

/// The unit with a source of the same file name, or else the only one that mentions the kernel.
launch::Unit &unitToReplace(launch::Program &program, const std::string &path,
                            const std::string &kernel) {
  if (program.units.size() <= 1)
    return program.units.empty()
               ? program.units.emplace_back(launch::Unit{.directory = fs::current_path()})
               : program.units.front();
  std::vector<launch::Unit *> mentioning;
  for (launch::Unit &unit : program.units) {
    if (fs::path(unit.sources.front().name).filename() == fs::path(path).filename())
      return unit;
    if (launch::joinedSource(unit).find(kernel) != std::string::npos)
      mentioning.push_back(&unit);
  }
  if (mentioning.size() != 1)
    fail("{}: the program has {} units; name the file like the source that it replaces", path,
         program.units.size());
  return *mentioning.front();
}

} // namespace

launch::Launch withOptions(launch::Launch launch, const std::string &options) {
  launch::Program program = *launch.program;
  for (launch::Unit &unit : program.units)
    unit.options += " " + options;
  launch.program = std::make_shared<const launch::Program>(std::move(program));
  return launch;
}

launch::Launch makeVariant(const launch::Launch &baseline, const std::string &against) {
  if (against.starts_with('-')) {
    if (baseline.program->units.empty())
      fail("the launch has only a binary, so other options cannot change it");
    return withOptions(baseline, against);
  }
  if (launch::looksLikeLaunchFile(against))
    return launch::readLaunchFile(against);

  const Bytes contents = readFile(against);
  const bool marked = contents.startsWith("\xFF\xFE") || contents.startsWith("\xFE\xFF");
  const bool binary = !marked && contents.text().find('\0') != std::string_view::npos;
  const std::string_view text =
      binary ? contents.text() : withContext(against, [&] { return plainText(contents.text()); });
  launch::Program program = *baseline.program;
  if (binary || isPtx(text)) {
    program = {.binary = {text.begin(), text.end()}};
  } else {
    launch::Unit &unit = unitToReplace(program, against, baseline.kernel);
    // It finds what the source that it replaces found, and also files beside itself.
    if (!unit.sources.empty())
      unit.options += fmt::format(
          " -I \"{}\"", fs::path(clsource::resolvePath(unit.directory, unit.sources.front().name))
                            .parent_path()
                            .string());
    unit.sources = {{fs::absolute(against), std::string(text)}};
    unit.sealed = false;
  }
  launch::Launch variant = baseline;
  variant.program = std::make_shared<const launch::Program>(std::move(program));
  return variant;
}

} // namespace kloupe::driver
