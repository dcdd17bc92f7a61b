#include "cuda/machine/places.h"

#include "formats/spellings.h"
#include "model/toolkit.h"

#include <algorithm>

namespace kloupe::cuda {
namespace {

using findings::Frame;

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// "scale" of "void ns::scale<float>(float*)".
std::string_view identifierOf(std::string_view function) {
  function = function.substr(0, function.find_first_of("<("));
  return function.substr(function.find_last_of(" :") + 1);
}

bool isPlumbing(const Frame &frame) {
  const std::string_view name = identifierOf(frame.function);
  const std::string_view start =
      std::string_view(frame.function).substr(0, frame.function.find_first_of("<("));
  return model::isToolkitFile(frame.file) || holds(start, "thrust::THRUST_") ||
         holds(start, "cub::CUB_") || holds(frame.file, "/site-packages/") ||
         holds(frame.file, "/dist-packages/") || holds(frame.function, "__device_stub_") ||
         name.starts_with("__cuda") || (frame.line == 0 && name.starts_with("cuda"));
}

/// nvcc gives each kernel a host function of the same name, which calls the stub.
size_t firstOfUser(const findings::CallStack &frames) {
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    const std::string_view name = identifierOf(frames[depth].function);
    const bool isKernel = depth > 0 && holds(frames[depth - 1].function, "__device_stub_") &&
                          name != "main" && holds(frames[depth - 1].function, name);
    if (!isKernel && !isPlumbing(frames[depth]))
      return depth;
  }
  return 0;
}

std::string lineOf(const Frame &frame) {
  if (frame.line != 0)
    return fmt::format("{} at {}:{}", frame.function, frame.file, frame.line);
  return fmt::format("{}{}{}+{:#x}", frame.function, frame.function.empty() ? "" : " in ",
                     frame.file, frame.address.value_or(0));
}

} // namespace

std::string shortName(const std::string &kernel) {
  const std::vector<std::string> spellings = formats::spellingsOf(kernel);
  return spellings.size() > 2 ? spellings[2] : kernel;
}

const findings::CallStack &Places::frames(const HostStack &stack) {
  const auto [entry, isNew] = known.try_emplace(stack);
  if (isNew) {
    findings::CallStack &all = entry->second = describer.frames(stack);
    all.erase(all.begin(), all.begin() + static_cast<ptrdiff_t>(firstOfUser(all)));
  }
  return entry->second;
}

std::vector<std::string> Places::lines(const HostStack &stack) {
  std::vector<std::string> all;
  std::ranges::transform(frames(stack), std::back_inserter(all), lineOf);
  return all;
}

std::string Places::byWhom(const Origin &origin) {
  constexpr size_t mostFrames = 3;
  std::string text = "by " + origin.function;
  const findings::CallStack &all = frames(origin.stack);
  for (size_t depth = 0; depth < std::min(all.size(), mostFrames); ++depth)
    text += ", from " + lineOf(all[depth]);
  return text;
}

findings::Finding Places::finding(findings::FindingKind kind, std::string message,
                                  const HostStack &stack) {
  findings::Finding made{.kind = kind, .message = std::move(message), .stack = frames(stack)};
  made.onHost = true;
  made.hostStack = lines(stack);
  made.workItem.terms = findings::Terms::Cuda;
  if (made.stack.front().line == 0)
    made.hints.emplace_back("build with -g to see the host's lines");
  return made;
}

} // namespace kloupe::cuda
