// `kloupe layout`: reads the device's and the host's types, and compares them.
#include "cli/command.h"
#include "cli/compiling/host_function.h"
#include "cli/compiling/sources.h"
#include "cli/messages.h"
#include "compile/layout/emit.h"
#include "compile/layout/pairing.h"
#include "compile/output/build_log.h"
#include "compile/output/layout_report.h"
#include "support/error.h"
#include "support/text.h"

namespace kloupe::cli {
namespace {

using namespace compile;
using namespace compile::layout;

class Layout final : public Command {
  std::vector<std::string> paths;
  CompilerFlags flags;
  std::string arch = "spirv64";
  std::string hostPath;
  std::string hostFlags;
  std::string hostTarget;
  std::vector<std::string> pairTexts;
  std::string outputPath;
  bool allRecords = false;
  bool emitHost = false;
  bool wantsJson = false;

  std::vector<NamePair> namePairs;
  Types device;
  Types host;

  void declare(Arguments &arguments) override {
    arguments.positional("FILE", &paths, "The OpenCL sources of one program");
    flags.declare(arguments);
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
    std::vector<SharedDiagnostic> log;
    for (const Types *side : {&device, &host})
      for (const Diagnostic &diagnostic : side->diagnostics)
        log.push_back({diagnostic, {}});
    printLog(log, 0);
    const bool compiled = !hasErrors(device.diagnostics) && !hasErrors(host.diagnostics);
    if (!compiled && !wantsJson)
      return status::found;
    const Comparison comparison = compiled && !hostPath.empty() ? compareWithHost() : Comparison{};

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
    Request program = makeCheckedProgram(readParts(paths), flags.parse());
    if (program.options.cuda)
      fail("{}: layout reads OpenCL C, and this is CUDA", paths.front());
    program.device = deviceOf(selectOneTarget(arch));
    Wanted wanted{.allRecords = allRecords};
    for (const NamePair &pair : namePairs)
      wanted.names.insert(pair.device);
    device = readDeviceTypes(program, wanted);
  }

  void readHost() {
    host = readHostTypes({sourceOf(model::Part::of(hostPath, readFile(hostPath))),
                          hostOptionWords("--host-flags", hostFlags), hostTarget},
                         wantedFromHost(device, namePairs));
  }

  Comparison compareWithHost() const {
    for (const NamePair &pair : namePairs) {
      if (!device.byName.contains(pair.device))
        fail("--pair: {} has no type '{}'", paths.front(), pair.device);
      if (!host.byName.contains(pair.host))
        fail("--pair: {} has no type '{}'", hostPath, pair.host);
    }
    Pairing pairing = compareByName(device, host, namePairs);
    for (const Type *type : pairing.unmatched)
      messages().warn("{0} has no type '{1}', so it was not compared; if it has another name "
                      "there, give --pair NAME={1}",
                      hostPath, displayName(*type));
    if (pairing.comparison.compared.empty())
      fail("{} declares none of the types that the kernels take; name a pair, as in --pair "
           "Vec3=float3",
           hostPath);
    return std::move(pairing.comparison);
  }
};

const Registration<Layout>
    registration("layout", Group::Write,
                 "Show how kernel arguments lie in memory, and where the host differs",
                 "kloupe layout particles.cl --host particles.h");

} // namespace
} // namespace kloupe::cli
