// Coverage of lines and branches as a tracefile of lcov, summed over all kernels.
#include "profile/write.h"

#include <llvm/Support/FileSystem.h>

#include <numeric>

namespace kloupe::profile {
namespace {

struct Covered {
  uint64_t runs = 0;
  std::map<Spot, std::vector<uint64_t>> branches;
};

std::string absolute(const std::string &path) {
  llvm::SmallString<256> whole(path);
  if (llvm::sys::fs::real_path(path, whole))
    return path;
  return whole.str().str();
}

/// Where genhtml can read the file. A line break would end the name in a tracefile.
std::string pathOf(const std::string &file, const Profile &profile, const std::string &tracefile) {
  const auto text = profile.sources.find(file);
  const bool isOnDisk = llvm::sys::fs::is_regular_file(file) &&
                        (text == profile.sources.end() || readFile(file).text() == text->second);
  if (isOnDisk && absolute(file).find_first_of("\r\n") == std::string::npos)
    return absolute(file);
  std::string name = file;
  const bool canCopy =
      text != profile.sources.end() && tracefile != "-" && !tracefile.starts_with("/dev/");
  std::ranges::replace_if(
      name,
      [&](unsigned char letter) {
        return canCopy ? !std::isalnum(letter) && letter != '.' && letter != '-' : letter < ' ';
      },
      '_');
  if (!canCopy)
    return name;
  const std::string folder = tracefile + ".sources";
  const std::string copy =
      fmt::format("{}/{}-{}", folder, std::distance(profile.sources.begin(), text) + 1,
                  name.substr(name.size() - std::min<size_t>(name.size(), 100)));
  makeFolder(folder);
  writeFile(copy, text->second);
  return absolute(copy);
}

void writeFileRecord(Output &output, const std::map<unsigned, Covered> &lines) {
  size_t ways = 0;
  size_t taken = 0;
  for (const auto &[number, line] : lines) {
    unsigned block = 0;
    for (const auto &[spot, counts] : line.branches) {
      const bool ran = std::reduce(counts.begin(), counts.end()) != 0;
      for (size_t way = 0; way < counts.size(); ++way, ++ways) {
        output.print("BRDA:{},{},{},{}\n", number, block, way,
                     ran ? std::to_string(counts[way]) : "-");
        taken += counts[way] != 0;
      }
      ++block;
    }
  }
  output.print("BRF:{}\nBRH:{}\n", ways, taken);
  size_t hit = 0;
  for (const auto &[number, line] : lines) {
    output.print("DA:{},{}\n", number, line.runs);
    hit += line.runs != 0;
  }
  output.print("LF:{}\nLH:{}\nend_of_record\n", lines.size(), hit);
}

} // namespace

void writeLcov(const std::string &path, const Profile &profile) {
  std::map<std::string, std::map<unsigned, Covered>> files;
  for (const KernelProfile &kernel : profile.kernels)
    for (const auto &[where, line] : kernel.lines) {
      if (where.line == 0)
        continue;
      Covered &covered = files[where.file][where.line];
      covered.runs += line.counts[Count::Executions];
      for (const auto &[spot, counts] : line.branches) {
        std::vector<uint64_t> &sums = covered.branches[spot];
        sums.resize(std::max(sums.size(), counts.size()));
        std::ranges::transform(counts, sums, sums.begin(), std::plus());
      }
    }
  Output output(path);
  for (const auto &[file, lines] : files) {
    output.print("TN:\nSF:{}\n", pathOf(file, profile, path));
    writeFileRecord(output, lines);
  }
  output.commit();
}

} // namespace kloupe::profile
