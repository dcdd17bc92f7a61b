#include "cli/profiling.h"

#include "cli/messages.h"
#include "profile/difference.h"
#include "profile/profiler.h"
#include "profile/write.h"

#include <sys/stat.h>

namespace kloupe::cli {

void Coverage::declare(Arguments &arguments) {
  arguments.option("--lcov", "FILE", &path, "Also write which lines and branches ran, for genhtml");
}

int Coverage::around(const std::function<int()> &work) const {
  if (!isWanted())
    return work();
  {
    const Output trial(path);
  } // A path that cannot be written is better known now.
  const profile::Profiler profiler;
  const int outcome = work();
  profile::writeLcov(path, profiler.profile());
  return outcome;
}

void ProfileDiff::declare(Arguments &arguments) {
  arguments.option("--fail-on", "COUNTS", &limits,
                   "For two profiles, fail only if these grow: global_sectors,local_passes=5%");
}

bool ProfileDiff::appliesTo(const std::string &oldPath, const std::string &newPath) const {
  // A pipe can be read only once.
  const auto isProfile = [](const std::string &path) {
    struct stat status{};
    return path != "-" && ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           profile::Saved::isOne(readFile(path).text());
  };
  return !limits.empty() || isProfile(oldPath) || isProfile(newPath);
}

int ProfileDiff::run(const std::string &oldPath, const std::string &newPath, bool json,
                     const std::string &outputPath) const {
  std::vector<profile::Limit> parsed;
  if (!limits.empty())
    parsed = withContext("--fail-on", [&] { return profile::Limit::parse(limits); });
  const auto read = [](const std::string &path) {
    const Bytes bytes = readFile(path);
    return withContext(path, [&] { return profile::Saved::parse(bytes.text()); });
  };
  const profile::Saved before = read(oldPath);
  const profile::Saved after = read(newPath);
  const profile::Difference difference(before, after, parsed);
  Output output(outputPath);
  if (json)
    render::Json::document(output, [&](render::Json &document) { difference.writeJson(document); });
  else
    difference.writeText(output);
  output.commit();
  for (const std::string &failure : difference.failures)
    printError(failure);
  return (limits.empty() ? difference.isSame() : difference.failures.empty()) ? status::ok
                                                                              : status::found;
}

} // namespace kloupe::cli
