// A driver reads included files from disk. So a unit's headers are laid out under a temporary root,
// at their own paths, and the search path is moved there.
#include "driver/build.h"

#include "clsource/directives.h"
#include "clsource/includes.h"
#include "clsource/vendor_options.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>

#include <unistd.h>

namespace kloupe::driver {
namespace {

using clsource::BuildOption;
using clsource::resolvePath;

std::string folderOf(const std::string &path) { return path.substr(0, path.rfind('/') + 1); }

std::string optionsFor(const Device &device, std::vector<BuildOption> options) {
  std::erase_if(options, [](const BuildOption &option) { return option.flag == "-save-temps"; });
  clsource::dropForeignOptions(options, device.platform);
  return clsource::joinBuildOptions(options);
}

class StagedUnit {
public:
  StagedUnit(const Device &device, const launch::Unit &staged) : unit(staged) {
    for (const launch::SourceFile &header : unit.headers)
      headerPaths.push_back(resolvePath(unit.directory, header.name));
    for (size_t index = 0; index < headerPaths.size(); ++index) {
      makeFolder(folderOf(root + headerPaths[index]));
      writeFile(root + headerPaths[index], redirectIncludes(unit.headers[index].text));
    }
    std::vector<BuildOption> words = clsource::splitBuildOptions(unit.options);
    std::vector<std::string> folders;
    for (const launch::SourceFile &file : unit.sources)
      folders.push_back(folderOf(resolvePath(unit.directory, file.name)));
    for (const BuildOption &word : words) {
      if (word.flag == "-I")
        folders.push_back(resolvePath(unit.directory, word.value));
      if (word.flag == "-include")
        source += fmt::format("#include \"{}\"\n#line 1\n", word.value);
    }
    folders.push_back(unit.directory);
    source = redirectIncludes(source + launch::joinedSource(unit));
    std::erase_if(words, [](const BuildOption &word) {
      return word.flag == "-I" || word.flag == "-include";
    });
    options = optionsFor(device, words) + " -cl-kernel-arg-info";
    if (source.find("include") != std::string::npos) // Temporary paths defeat the driver's cache.
      addSearchPath(folders);
  }

  std::string source;
  std::string options;

private:
  /// Absolute names do not use the search path.
  std::string redirectIncludes(std::string text) const {
    const std::vector<clsource::Directive> directives = clsource::findDirectives(text);
    for (size_t index = directives.size(); index-- > 0;) {
      const clsource::Directive &directive = directives[index];
      if (directive.name != "include" || directive.rest.size() < 3 || directive.rest[1] != '/')
        continue;
      const std::string path =
          resolvePath("/", directive.rest.substr(1, directive.rest.size() - 2));
      if (std::ranges::find(headerPaths, path) != headerPaths.end())
        text.replace(directive.begin, directive.end - directive.begin,
                     fmt::format("#include \"{}{}\"", root, path));
    }
    return text;
  }

  /// Through links, since not every driver takes a path with spaces.
  void addSearchPath(const std::vector<std::string> &folders) {
    unsigned count = 0;
    const auto add = [&](const std::string &target) {
      const std::string link = temporary.file(fmt::format("include{}", count++));
      if (::symlink(target.c_str(), link.c_str()) != 0)
        failWithErrno(link);
      options += " -I " + link;
    };
    for (const std::string &folder : folders) {
      makeFolder(root + resolvePath("/", folder));
      add(root + resolvePath("/", folder));
      if (!unit.sealed)
        add(folder);
    }
  }

  const launch::Unit &unit;
  TemporaryFolder temporary;
  std::string root = temporary.file("root");
  std::vector<std::string> headerPaths;
};

void requireBuilt(cl_int code, cl_program program, const Device &device) {
  if (code == CL_SUCCESS)
    return;
  const std::string log =
      program ? launch::queryText(clGetProgramBuildInfo, program, device.id, CL_PROGRAM_BUILD_LOG)
              : "";
  throw BuildFailure(fmt::format("the driver of {} cannot build the program ({}){}{}", device.name,
                                 launch::errorName(code), trim(log).empty() ? "" : ":\n",
                                 trim(log)));
}

Owned<cl_program> fromSource(const Device &device, const launch::Unit &unit, bool whole,
                             const std::string &linkOptions) {
  const StagedUnit staged(device, unit);
  const char *text = staged.source.c_str();
  auto program = create("clCreateProgramWithSource", clReleaseProgram, clCreateProgramWithSource,
                        device.context.get(), 1, &text, nullptr);
  const std::string options = staged.options + (whole ? " " + linkOptions : "");
  requireBuilt(whole
                   ? clBuildProgram(program.get(), 1, &device.id, options.c_str(), nullptr, nullptr)
                   : clCompileProgram(program.get(), 1, &device.id, options.c_str(), 0, nullptr,
                                      nullptr, nullptr, nullptr),
               program.get(), device);
  return program;
}

Owned<cl_program> fromBinary(const Device &device, std::vector<uint8_t> binary) {
  const size_t size = binary.size();
  binary.push_back(0); // NVIDIA's binary is PTX text, which its driver reads as a C string.
  const unsigned char *bytes = binary.data();
  auto program = create(fmt::format("loading the program binary on {}", device.name),
                        clReleaseProgram, clCreateProgramWithBinary, device.context.get(), 1,
                        &device.id, &size, &bytes, nullptr);
  requireBuilt(clBuildProgram(program.get(), 1, &device.id, "", nullptr, nullptr), program.get(),
               device);
  return program;
}

} // namespace

Owned<cl_program> buildProgram(const Device &device, const launch::Program &program) {
  if (program.units.empty())
    return fromBinary(device, program.binary);
  const std::string linkOptions =
      optionsFor(device, clsource::splitBuildOptions(program.linkOptions));
  if (program.units.size() == 1)
    return fromSource(device, program.units.front(), true, linkOptions);

  std::vector<Owned<cl_program>> parts;
  std::vector<cl_program> handles;
  for (const launch::Unit &unit : program.units)
    handles.push_back(parts.emplace_back(fromSource(device, unit, false, "")).get());
  cl_int code = CL_SUCCESS;
  cl_program linked = clLinkProgram(device.context.get(), 1, &device.id, linkOptions.c_str(),
                                    handles.size(), handles.data(), nullptr, nullptr, &code);
  Owned<cl_program> owned = linked ? Owned<cl_program>(linked, clReleaseProgram) : nullptr;
  requireBuilt(code, linked, device);
  return owned;
}

} // namespace kloupe::driver
