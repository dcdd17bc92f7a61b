// `kloupe layout`: reads the device's and the host's types, and pairs them for comparison.
#include "cli/command.h"
#include "cli/compiling/host_function.h"
#include "cli/compiling/layout_report.h"
#include "cli/compiling/sources.h"
#include "cli/messages.h"
#include "compile/layout/emit.h"
#include "compile/layout/reader.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::cli {
namespace {

using namespace compile::layout;

/// The names under which the host may declare a device type.
std::vector<std::string> namesOf(const Type &type) {
  if (type.record != nullptr)
    return type.record->names;
  return {type.name.substr(type.name.rfind(' ') + 1)}; // Without "enum".
}

/// Whether the host ever fills in a vector or typedef: it never does for local memory.
bool comesFromHost(const Type &type, const std::vector<Kernel> &kernels) {
  return std::ranges::any_of(kernels, [&](const Kernel &kernel) {
    return std::ranges::any_of(kernel.arguments, [&](const Argument &argument) {
      const Type *data = argument.type;
      while (data->kind == Kind::Pointer || data->kind == Kind::Array)
        data = data->element;
      return data->name == type.name &&
             argument.type->canonical.find("__local") == std::string::npos;
    });
  });
}

class Layout final : public Command {
  std::vector<std::string> paths;
  std::vector<std::string> options;
  std::string arch = "spirv64";
  std::string hostPath;
  std::string hostFlags;
  std::string hostTarget;
  std::vector<std::string> pairTexts;
  std::string outputPath;
  bool allRecords = false;
  bool emitHost = false;
  bool wantsJson = false;

  struct NamePair {
    std::string host;
    std::string device;
  };
  std::vector<NamePair> namePairs;
  Types device;
  Types host;

  void declare(Arguments &arguments) override {
    arguments.positional("FILE", &paths, "The OpenCL sources of one program");
    arguments.option("--options", "STRING", &options, "The options of clBuildProgram");
    arguments.option("--arch", "ARCH", &arch, "The device; by default one with 64-bit addresses");
    arguments.flag("--all", &allRecords, "Also the structs that no kernel argument reaches");
    arguments.option("--host", "HEADER", &hostPath, "Compare with the types in this C or C++ file");
    arguments.option("--host-flags,--host-options", "STRING", &hostFlags,
                     "The host's compiler flags");
    arguments.option("--host-target", "TARGET", &hostTarget,
                     "windows, win32, linux, macos or a triple; by default this machine");
    arguments.option("--pair", "HOST=DEVICE", &pairTexts, "Compare two types with different names");
    arguments.flag("--emit-host", &emitHost, "Write a host header that matches the device");
    arguments.json(&wantsJson);
    arguments.output(&outputPath);
  }

  int run() override {
    checkArguments();
    readDevice();
    if (!hostPath.empty() && !hasErrors(device.diagnostics))
      readHost();
    std::vector<compile::SharedDiagnostic> log;
    for (const Types *side : {&device, &host})
      for (const compile::Diagnostic &diagnostic : side->diagnostics)
        log.push_back({diagnostic, {}});
    printLog(log, 0);
    const bool compiled = !hasErrors(device.diagnostics) && !hasErrors(host.diagnostics);
    if (!compiled && !wantsJson)
      return status::found;
    const Comparison comparison = compiled && !hostPath.empty() ? compare(pairs()) : Comparison{};

    Output output(outputPath);
    if (wantsJson) {
      render::Json::document(output, [&](render::Json &json) {
        writeLayoutJson(json, device, comparison);
        writeLogJson(json, log);
      });
    } else if (emitHost) {
      output.write(emitHostHeader(device));
    } else {
      writeLayout(output, device);
      if (!hostPath.empty())
        writeComparison(output, comparison);
    }
    output.commit();
    return compiled && comparison.mismatches.empty() ? status::ok : status::found;
  }

  void checkArguments() {
    if (emitHost && (wantsJson || !hostPath.empty()))
      fail("--emit-host goes with neither --json nor --host");
    if (hostPath.empty() && !(pairTexts.empty() && hostFlags.empty() && hostTarget.empty()))
      fail("--pair, --host-flags and --host-target need --host HEADER");
    for (const std::string &text : pairTexts) {
      const std::vector<std::string_view> names = split(text, '=');
      if (names.size() != 2)
        fail("--pair takes HOST=DEVICE, as in --pair Vec3=float3, not '{}'", text);
      namePairs.push_back({std::string(trim(names[0])), std::string(trim(names[1]))});
    }
  }

  void readDevice() {
    compile::Request program = makeCheckedProgram(readParts(paths), join(options, " "));
    program.device = deviceOf(selectOneTarget(arch));
    Wanted wanted{.allRecords = allRecords};
    for (const NamePair &pair : namePairs)
      wanted.names.insert(pair.device);
    device = readDeviceTypes(program, wanted);
  }

  void readHost() {
    Wanted wanted;
    for (const Type *type : device.reached)
      for (const std::string &name : namesOf(*type))
        wanted.names.insert(name);
    for (const NamePair &pair : namePairs)
      wanted.names.insert(pair.host);
    host = readHostTypes({sourceOf(model::Part::of(hostPath, readFile(hostPath))),
                          hostOptionWords("--host-flags", hostFlags), hostTarget},
                         wanted);
  }

  std::vector<TypePair> pairs() const {
    std::vector<TypePair> found;
    for (const NamePair &pair : namePairs) {
      if (!device.byName.contains(pair.device))
        fail("--pair: {} has no type '{}'", paths.front(), pair.device);
      if (!host.byName.contains(pair.host))
        fail("--pair: {} has no type '{}'", hostPath, pair.host);
      found.push_back({device.byName.at(pair.device), host.byName.at(pair.host)});
    }
    std::vector<const Type *> unmatched;
    for (const Type *type : device.reached) {
      const std::vector<std::string> names = namesOf(*type);
      const auto isPaired = [&](const NamePair &pair) {
        return std::ranges::count(names, pair.device) != 0;
      };
      if (std::ranges::any_of(namePairs, isPaired) ||
          (type->record == nullptr && !comesFromHost(*type, device.kernels)))
        continue;
      const auto name =
          std::ranges::find_if(names, [&](const auto &each) { return host.byName.contains(each); });
      if (name != names.end())
        found.push_back({type, host.byName.at(*name)});
      else if (type->record != nullptr && !names.empty())
        unmatched.push_back(type);
    }
    noteUnmatched(unmatched, compare(found).compared);
    return found;
  }

  /// A record that another holds is compared through that one, whatever the host calls it.
  void noteUnmatched(const std::vector<const Type *> &unmatched,
                     const std::vector<TypePair> &compared) const {
    for (const Type *type : unmatched)
      if (std::ranges::none_of(
              compared, [&](const TypePair &pair) { return pair.device->record == type->record; }))
        messages().warn("{0} has no type '{1}', so it was not compared; if it has another name "
                        "there, give --pair NAME={1}",
                        hostPath, displayName(*type));
    if (compared.empty())
      fail("{} declares none of the types that the kernels take; name a pair, as in --pair "
           "Vec3=float3",
           hostPath);
  }
};

const Registration<Layout>
    registration("layout", Group::Write,
                 "Show how kernel arguments lie in memory, and where the host differs",
                 "kloupe layout particles.cl --host particles.h");

} // namespace
} // namespace kloupe::cli
