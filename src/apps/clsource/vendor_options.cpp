#include "clsource/vendor_options.h"

namespace kloupe::clsource {

void dropForeignOptions(std::vector<BuildOption> &options, std::string_view platform) {
  const bool amd = platform.starts_with("AMD Accelerated");
  const bool intel = platform.starts_with("Intel");
  const bool pocl = platform.starts_with("Portable Computing");
  std::erase_if(options, [&](const BuildOption &option) {
    return (option.flag == "-save-temps" && !amd) || (option.flag == "-s" && !intel) ||
           (option.flag == "-g" && !amd && !intel && !pocl);
  });
}

bool searchesWorkingFolderFirst(std::string_view platform) {
  return platform.starts_with("Portable Computing");
}

} // namespace kloupe::clsource
