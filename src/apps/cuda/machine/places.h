// Where an application called CUDA, as its author would say it.
#pragma once

#include "check/host_stack.h"
#include "cuda/protocol/messages.h"
#include "findings/finding.h"

#include <map>
#include <set>

namespace kloupe::cuda {

/// "ns::scale<float>" of a kernel's mangled name.
std::string shortName(const std::string &kernel);

class Places {
public:
  /// One copy of each, which lasts as long as this does.
  const Origin *keep(Origin origin) { return &*origins.insert(std::move(origin)).first; }

  /// Never empty. It leaves out nvcc's stubs, the toolkit's headers and Python's packages.
  const findings::CallStack &frames(const HostStack &stack);
  /// "main at app.cu:12" for each frame, or with less to go on "main in app+0x11f4".
  std::vector<std::string> lines(const HostStack &stack);
  /// "by cudaMalloc, from main at app.cu:12".
  std::string byWhom(const Origin &origin);

  /// A finding at a call, or at an access by the host's own code.
  findings::Finding finding(findings::FindingKind kind, std::string message,
                            const HostStack &stack);

private:
  check::StackDescriber describer;
  std::set<Origin> origins;
  std::map<HostStack, findings::CallStack> known;
};

} // namespace kloupe::cuda
