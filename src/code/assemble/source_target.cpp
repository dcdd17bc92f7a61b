#include "assemble/source_target.h"

#include "formats/amd/gpus.h"
#include "formats/clean_text.h"
#include "isa/gcn/llvm_reader.h"
#include "support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <set>

namespace kloupe::assemble {
namespace {

using llvm::StringRef;

/// What follows `directive` on each line that starts with it, up to `most` lines.
std::vector<StringRef> argumentsIn(StringRef text, StringRef directive, size_t most) {
  std::vector<StringRef> found;
  for (size_t at = text.find(directive); at != StringRef::npos && found.size() < most;
       at = text.find(directive, at + 1)) {
    StringRef before = text.take_front(at).rtrim(" \t");
    StringRef after = text.drop_front(at + directive.size());
    if ((!before.empty() && !before.ends_with("\n")) || after.empty() || !llvm::isSpace(after[0]))
      continue;
    after = after.ltrim(" \t");
    StringRef ends = after.consume_front("\"") ? "\"\n" : ";/\n";
    found.push_back(after.take_front(after.find_first_of(ends)).trim());
  }
  return found;
}

/// A source and the files that it includes by a plain name.
class Texts {
public:
  Texts(const Source &source, std::span<const std::string> includeFolders) {
    constexpr size_t mostFiles = 64;
    files.push_back({source.path, {}, source.text});
    for (size_t next = 0; next < files.size(); ++next) {
      std::vector<std::string> folders{"", llvm::sys::path::parent_path(files[next].path).str(),
                                       llvm::sys::path::parent_path(source.path).str()};
      llvm::append_range(folders, includeFolders);
      for (StringRef name : argumentsIn(files[next].text, ".include", mostFiles))
        if (files.size() < mostFiles)
          add(name, folders);
    }
  }

  /// What follows `directive` on the first line that starts with it.
  std::optional<StringRef> argumentOf(StringRef directive) const {
    for (const File &file : files)
      if (std::vector<StringRef> found = argumentsIn(file.text, directive, 1); !found.empty())
        return found.front();
    return std::nullopt;
  }
  bool has(StringRef directive) const { return argumentOf(directive).has_value(); }

private:
  struct File {
    std::string path;
    Bytes storage;
    StringRef text;
  };

  /// The assembler complains later of a file that is missing, too large or no text.
  void add(StringRef name, const std::vector<std::string> &folders) {
    constexpr uint64_t largest = 4 << 20;
    for (const std::string &folder : folders) {
      std::string path = folder.empty() ? name.str() : folder + "/" + name.str();
      llvm::sys::fs::file_status status;
      if (llvm::sys::fs::status(path, status) || !llvm::sys::fs::is_regular_file(status))
        continue;
      if (status.getSize() == 0 || status.getSize() > largest || !seen.insert(path).second)
        return;
      if (Bytes contents = readFile(path); contents.text().find('\0') == std::string_view::npos) {
        Bytes clean = formats::cleanText(contents);
        files.push_back({path, clean, clean.text()});
      }
      return;
    }
  }

  std::vector<File> files;
  std::set<std::string> seen;
};

/// Takes a target such as amdgcn-amd-amdhsa--gfx90a:xnack- apart.
void readTarget(StringRef target, Source &source) {
  size_t gpu = target.rfind("-gfx");
  if (gpu == StringRef::npos || !target.starts_with("amdgcn-"))
    return;
  source.triple = target.take_front(gpu).rtrim('-');
  auto [arch, features] = target.drop_front(gpu + 1).split(':');
  source.arch = arch;
  for (StringRef feature : llvm::split(features, ':'))
    if (!feature.empty())
      source.features += (llvm::Twine(feature.back()) + feature.drop_back() + ",").str();
}

/// The GPU of `8, 0, 3, "AMD", "AMDGPU"`, or empty.
std::string_view archOfIsaVersion(StringRef operands) {
  std::array<uint32_t, 3> version{};
  for (uint32_t &part : version) {
    operands = operands.ltrim(", \t");
    if (operands.consumeInteger(0, part))
      return {};
  }
  const auto *gpu = formats::amd::gpuForIsaVersion(version[0], version[1], version[2]);
  return gpu ? gpu->name : "";
}

} // namespace

void findTarget(Source &source, std::span<const std::string> includeFolders) {
  const Texts texts(source, includeFolders);
  source.triple = isa::gcn::amdgpuTriple;
  if (std::optional<StringRef> target = texts.argumentOf(".amdgcn_target"))
    readTarget(*target, source);
  else if (std::optional<StringRef> arch = texts.argumentOf(".arch"))
    source.arch = *arch;
  else if (std::optional<StringRef> isa = texts.argumentOf(".amd_amdgpu_isa"))
    readTarget(isa->split('+').first, source);
  else if (std::optional<StringRef> version = texts.argumentOf(".hsa_code_object_isa"))
    source.arch = archOfIsaVersion(*version);
  else if (texts.has(".container") && !texts.has(".kernel") && !texts.has(".function"))
    source.arch = "gfx600"; // A container with no code is the same for any GPU.

  source.isVersion2 = texts.has(".hsa_code_object_version") || texts.has(".hsa_code_object_isa");
  bool hasHeaders = source.isVersion2 || texts.has(".amd_kernel_code_t");
  if (hasHeaders)
    source.triple = "amdgcn-mesa-mesa3d";
  source.hasDescriptors = hasHeaders || texts.has(".amdhsa_kernel");
  if (texts.argumentOf(".amdhsa_wavefront_size32") == "0" ||
      (hasHeaders && texts.argumentOf("wavefront_size") == "= 6"))
    source.features += "+wavefrontsize64,";
}

} // namespace kloupe::assemble
