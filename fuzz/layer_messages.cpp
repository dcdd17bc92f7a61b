// The messages between the layer and kloupe, and what each side does with them. The input is a
// conversation: a message of the layer, and then, after Choose and Run, a reply for the layer to
// read.
#include "protocol/validate.h"
#include "serve/capture.h"
#include "serve/responder.h"
#include "support/files.h"
#include "target.h"

#include <algorithm>
#include <cstdlib>

namespace kloupe {
namespace {

/// Captures as `capture` does. In place of the engine it changes every byte that a kernel could.
class Handler final : public serve::Handler {
public:
  serve::Choice choose(const serve::Request &request) override {
    return filter.choose(request, serve::Action::Run);
  }
  serve::RunOutcome run(launch::Launch &launch, const serve::RunDetails & /*details*/) override {
    for (const launch::Argument &argument : launch.arguments)
      if (const auto window = windowOf(argument)) {
        launch::Memory &memory = launch.memory[window->memory];
        std::fill(memory.bytes.data() + window->range.begin,
                  memory.bytes.data() + window->range.end, 1);
        memory.written.add(window->range);
      }
    return {true};
  }
  void recordInputs(launch::Launch &launch, const protocol::HostStack &stack) override {
    capture().recordInputs(launch, stack);
  }
  void recordOutputs(const launch::Launch &launch) override { capture().recordOutputs(launch); }

private:
  /// Made on first use, since a folder costs more than most inputs.
  serve::Capture &capture() {
    return files ? *files : files.emplace(folder.emplace().path(), filter, Diagnostics());
  }

  serve::Filter filter{{"*"}, {"1-3,7-"}};
  std::optional<TemporaryFolder> folder;
  std::optional<serve::Capture> files;
};

template <typename Request>
void exchange(Request &request, serve::Responder &responder, wire::StringSource & /*rest*/) {
  responder.answer(request);
}

/// Its answer starts another program, on files that the message names.
void exchange(protocol::SaveTemps & /*request*/, serve::Responder & /*responder*/,
              wire::StringSource & /*rest*/) {}

void exchange(protocol::Choose &request, serve::Responder &responder, wire::StringSource &rest) {
  responder.answer(request);
  wire::take<protocol::Choice>(rest);
}

void exchange(protocol::Run &request, serve::Responder &responder, wire::StringSource &rest) {
  std::vector<uint64_t> sizes;
  for (const launch::Memory &memory : request.launch.memory)
    sizes.push_back(memory.bytes.empty() ? UINT64_MAX : memory.bytes.size()); // Or a mirror's.
  const std::string encoded = wire::toBytes(responder.answer(request));
  try {
    protocol::validateResults(sizes, wire::fromBytes<protocol::RunReply>(encoded).memory);
  } catch (const Error &) {
    std::abort(); // The layer must accept whatever kloupe really replies.
  }
  protocol::validateResults(sizes, wire::take<protocol::RunReply>(rest).memory);
}

} // namespace

void fuzz::run(const Bytes &input) {
  Handler handler;
  serve::Responder responder(handler, {});
  for (wire::StringSource source{input.text()}; !source.rest.empty();) {
    auto message = wire::take<protocol::Message>(source);
    std::visit([&](auto &request) { exchange(request, responder, source); }, message);
  }
}

} // namespace kloupe
