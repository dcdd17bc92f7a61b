// kloupe extract: writes every part of a file, and the machine code of each GPU function.
#include "cli/input.h"
#include "cli/messages.h"
#include "formats/walk.h"
#include "render/json.h"
#include "support/error.h"
#include "support/terminal.h"

#include <sys/stat.h>

#include <map>
#include <set>

namespace kloupe::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> extensions[] = {
    {"amd-il", ".il"},
    {"amd-il-binary", ".il.bin"},
    {"brig", ".brig"},
    {"cal-image", ".cal"},
    {"code", ".bin"},
    {"code-object", ".elf"},
    {"compressed-offload-bundle", ".ccob"},
    {"cubin", ".cubin"},
    {"fatbin", ".fatbin"},
    {"hsa", ".co"},
    {"kernel-image", ".image"},
    {"llvm-bitcode", ".bc"},
    {"metadata", ".metadata"},
    {"msgpack", ".msgpack"},
    {"offload-bundle", ".bundle"},
    {"opencl-c", ".cl"},
    {"ptx", ".ptx"},
    {"spirv", ".spv"},
    {"yaml", ".yaml"},
};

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
  std::string claim(const std::string &parent, std::string_view name, std::string_view format) {
    std::string_view extension;
    for (const auto &[known, ending] : extensions)
      if (known == format)
        extension = ending;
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

class Extract final : public Command {
  struct Written {
    std::string path;
    std::string part;
    std::string format;
    uint64_t size;
  };

  Input input;
  std::string folderPath;
  bool json = false;
  std::vector<Written> written;

  void declare(Arguments &arguments) override {
    input.declare(arguments);
    arguments.option("-o,--output", "DIR", &folderPath, "The folder to write to").required();
    arguments.json(&json);
  }

  int run() override {
    if (folderPath.empty())
      fail("-o needs the name of a folder");
    model::Part root = input.open();
    const formats::Format &format = formats::requireKnown(root);
    Folder folder(folderPath);
    std::vector<std::string> homes{""}; // For each depth, where the children of a part go.
    formats::walk(root, input.readOptions(), [&](formats::Node &node) {
      if (node.depth > 0) {
        homes.resize(node.depth);
        homes.push_back(writePart(folder, homes.back(), node));
      }
      if (node.contents.module && input.selects(node.contents.module->arch))
        writeCode(folder, homes.back(), *node.contents.module);
    });
    if (written.empty())
      fail("{}: nothing to extract: this {} has no {}parts or GPU code", input.path,
           format.description, input.kernel.empty() && input.arch.empty() ? "" : "matching ");
    report(format);
    return status::ok;
  }

  /// Returns the subfolder for what the part holds.
  std::string writePart(Folder &folder, const std::string &home, const formats::Node &node) {
    std::string_view format = node.formatName();
    if (node.part.searchOnly)
      return folder.claim(home, node.part.name, "") + "/";
    std::string path = folder.claim(home, node.part.name, format);
    if (node.bytes && !node.bytes->empty() && input.kernel.empty())
      written.push_back({folder.write(path, node.bytes->text()), node.path, std::string(format),
                         node.bytes->size()});
    return folder.claim(home, path.substr(home.size()) + ".parts", "") + "/";
  }

  void writeCode(Folder &folder, const std::string &home, model::Module &module) {
    using model::Isa;
    bool gpu = module.isa == Isa::Amdgcn || module.isa == Isa::TeraScale || module.isa == Isa::Sass;
    if (!gpu && input.kernel.empty())
      return;
    input.selectFunctions(module);
    std::string_view format = module.isa == Isa::Ptx ? "ptx" : "code";
    for (const model::Function &function : module.functions)
      written.push_back(
          {folder.write(folder.claim(home, function.name, format), function.code.text()),
           module.name + "/" + function.name, std::string(format), function.code.size()});
  }

  void report(const formats::Format &format) const {
    Output output;
    if (json)
      render::Json::document(output, [&](render::Json &document) {
        document.field("format", format.name);
        document.array("files", [&] {
          for (const Written &file : written)
            document.object([&] {
              document.field("path", file.path);
              document.field("part", file.part);
              document.field("format", file.format);
              document.field("size", file.size);
            });
        });
      });
    else
      for (const Written &file : written)
        output.print("{}\n", printable(file.path));
    output.commit();
  }
};

const Registration<Extract> registration("extract", Group::Read,
                                         "Write every part of a file to a folder",
                                         "kloupe extract program.bin -o parts");

} // namespace
} // namespace kloupe::cli
