// The option string of clBuildProgram as words, for code that changes some and passes on the rest.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::clsource {

struct BuildOption {
  std::string flag;     ///< "-I", "-D", "-s", "-include", "-save-temps", or else the whole word.
  std::string value;    ///< Of one of those five, without quotes.
  std::string spelling; ///< As the application wrote it.
};

std::vector<BuildOption> splitBuildOptions(std::string_view text);
std::string joinBuildOptions(std::span<const BuildOption> options);

} // namespace kloupe::clsource
