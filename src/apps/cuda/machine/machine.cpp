#include "cuda/machine/machine.h"

#include "cuda/machine/process.h"
#include "findings/findings.h"
#include "support/paths.h"
#include "support/text.h"

#include <unistd.h>

namespace kloupe::cuda {

Machine::Machine(Settings chosen)
    : settings(std::move(chosen)), places(std::make_unique<Places>()) {}
Machine::~Machine() = default;

void Machine::attach(const std::shared_ptr<Machine> &machine, serve::Application &application) {
  const std::string folder = installedPath("lib/kloupe/cuda");
  if (::access((folder + "/libcuda.so.1").c_str(), R_OK) != 0)
    failWithErrno("cannot find the CUDA libraries in " + folder);
  if (folder.find_first_of(":;") != std::string::npos)
    return machine->settings.diagnostics.note(
        "CUDA is left to the driver, as LD_LIBRARY_PATH cannot hold {}", folder);
  const auto own = application.environment.find("LD_LIBRARY_PATH");
  const char *inherited = std::getenv("LD_LIBRARY_PATH");
  const std::string others = own != application.environment.end() ? own->second.value_or("")
                                                                  : (inherited ? inherited : "");
  application.environment["LD_LIBRARY_PATH"] = others.empty() ? folder : folder + ":" + others;
  application.secondApi = machine;
}

std::string_view Machine::folderName() const { return socketFolder; }

std::unique_ptr<serve::Conversation> Machine::accept(int process, serve::Handler &handler,
                                                     protocol::SharedPage &page) {
  if (!arena)
    arena = std::make_unique<Arena>();
  return std::make_unique<Process>(*this, process, handler, page);
}

void Machine::summarize() const {
  if (!counts.unsupported.empty())
    settings.diagnostics.warn(
        "kloupe lacks these parts of CUDA, which returned \"not supported\": {}",
        join(std::vector(counts.unsupported.begin(), counts.unsupported.end()), ", "));
}

void Machine::report(findings::Finding finding) {
  if (settings.inspector)
    settings.inspector->found(std::move(finding));
  else if (findings::merge(shown, std::move(finding)))
    settings.diagnostics.warn("{}", trim(findings::asText(shown.back(), false)));
}

void Machine::refuse(const std::string &text) {
  if (counts.refusals.insert(text).second)
    settings.refused(text);
}

void Machine::warnOnce(const std::string &text) {
  if (warnings.insert(text).second)
    settings.diagnostics.warn("{}", text);
}

} // namespace kloupe::cuda
