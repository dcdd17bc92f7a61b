#include "inspect/extraction.h"

#include "formats/arch.h"
#include "formats/nvidia/formats.h"
#include "formats/walk.h"
#include "support/error.h"

#include <sys/stat.h>

#include <map>
#include <set>

namespace kloupe::inspect {
namespace {

/// One harmless file name: no separators, no leading dot or dash, and short enough for any disk.
std::string safeName(std::string_view name) {
  constexpr size_t longest = 180;
  std::string safe;
  for (unsigned char letter : name.substr(0, longest)) {
    bool punctuation = std::string_view("._+-").find(char(letter)) != std::string_view::npos;
    if (std::isalnum(letter) || letter == '_' || (punctuation && !safe.empty()))
      safe += char(letter);
    else if (!safe.empty())
      safe += '_';
  }
  return safe.empty() ? "part" : safe;
}

/// The output folder. No two things get the same name, and no link in it is followed.
class Folder {
public:
  explicit Folder(std::string path) : root(std::move(path)) {}

  /// A new name in the subfolder `parent`, which is empty or ends in a slash.
  std::string claim(const std::string &parent, std::string_view name, std::string_view extension) {
    std::string stem = parent + safeName(name);
    if (stem.ends_with(extension))
      stem.resize(stem.size() - extension.size());
    std::string path = stem + std::string(extension);
    for (unsigned &count = repeats[path]; !taken.insert(path).second;)
      path = fmt::format("{}.{}{}", stem, ++count + 1, extension);
    return path;
  }

  std::string write(const std::string &path, std::string_view contents) const {
    std::string full = root + "/" + path;
    for (size_t end = root.size(); end != std::string::npos;) {
      end = full.find('/', end + 1);
      struct stat status{};
      if (lstat(full.substr(0, end).c_str(), &status) == 0 && S_ISLNK(status.st_mode))
        fail("{} is a symbolic link, which could lead out of {}", full.substr(0, end), root);
    }
    makeFolder(full.substr(0, full.rfind('/')));
    writeFile(full, contents);
    return full;
  }

private:
  std::string root;
  std::set<std::string> taken;
  std::map<std::string, unsigned> repeats;
};

class Extractor {
public:
  Extractor(const formats::ReadOptions &chosen, const std::string &path)
      : options(chosen), folder(path) {}

  void add(const formats::Node &node) {
    if (node.depth > 0) {
      homes.resize(node.depth);
      homes.push_back(writePart(homes.back(), node));
    }
    if (node.contents.module && formats::archSelects(options.arch, node.contents.module->arch))
      writeCode(homes.back(), *node.contents.module);
  }

  std::vector<ExtractedFile> written;

private:
  /// Returns the subfolder for what the part holds.
  std::string writePart(const std::string &home, const formats::Node &node) {
    if (node.part.searchOnly)
      return folder.claim(home, node.part.name, "") + "/";
    std::string path =
        folder.claim(home, node.part.name, node.format ? node.format->extension : "");
    if (node.bytes && !node.bytes->empty() && !options.wantsFunction)
      written.push_back({folder.write(path, node.bytes->text()), node.path,
                         std::string(node.formatName()), node.bytes->size()});
    return folder.claim(home, path.substr(home.size()) + ".parts", "") + "/";
  }

  void writeCode(const std::string &home, const model::Module &module) {
    using model::Isa;
    bool gpu = module.isa == Isa::Amdgcn || module.isa == Isa::TeraScale || module.isa == Isa::Sass;
    constexpr formats::Format machineCode{.name = "code", .extension = ".bin"};
    const formats::Format &format =
        module.isa == Isa::Ptx ? formats::nvidia::ptxFormat : machineCode;
    for (const model::Function &function : module.functions)
      if (options.wantsFunction ? options.wantsFunction(function.name) : gpu)
        written.push_back({folder.write(folder.claim(home, function.name, format.extension),
                                        function.code.text()),
                           module.name + "/" + function.name, std::string(format.name),
                           function.code.size()});
  }

  const formats::ReadOptions &options;
  Folder folder;
  std::vector<std::string> homes{""}; ///< For each depth, where the children of a part go.
};

} // namespace

std::vector<ExtractedFile> extract(const model::Part &root, const formats::ReadOptions &options,
                                   const std::string &folder) {
  Extractor extractor(options, folder);
  formats::walk(root, options, [&](formats::Node &node) { extractor.add(node); });
  return std::move(extractor.written);
}

void writeExtractedJson(Output &output, std::string_view format,
                        std::span<const ExtractedFile> files) {
  render::Json::document(output, [&](render::Json &document) {
    document.field("format", format);
    document.array("files", [&] {
      for (const ExtractedFile &file : files)
        document.object([&] {
          document.field("path", file.path);
          document.field("part", file.part);
          document.field("format", file.format);
          document.field("size", file.size);
        });
    });
  });
}

} // namespace kloupe::inspect
