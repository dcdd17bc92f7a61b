#include "serve/responder.h"

#include "launch/content_store.h"
#include "protocol/validate.h"
#include "support/paths.h"
#include "support/text.h"

#include <algorithm>

#include <unistd.h>

namespace kloupe::serve {
namespace {

std::string hashOf(const launch::Memory &memory) {
  return launch::contentHash(launch::asText(memory.bytes));
}

} // namespace

Responder::Known Responder::find(const protocol::ProgramKey &key) const {
  if (const auto found = programs.find(key); found != programs.end())
    return found->second;
  const auto empty = std::make_shared<const launch::Program>();
  return {empty, empty};
}

protocol::Done Responder::answer(protocol::ProgramBuilt &message) {
  Known &known = programs[message.key];
  if (known.users++ == 0)
    known.program = known.withBinary =
        std::make_shared<const launch::Program>(std::move(message.program));
  handler.programBuilt(known.program);
  return {};
}

protocol::Done Responder::answer(protocol::ProgramReleased &message) {
  if (const auto found = programs.find(message.key);
      found != programs.end() && --found->second.users == 0) {
    handler.programReleased(found->second.program);
    programs.erase(found);
  }
  return {};
}

protocol::Done Responder::answer(protocol::ProgramBinary &message) {
  if (const auto found = programs.find(message.key); found != programs.end()) {
    auto program = std::make_shared<launch::Program>(*found->second.program);
    program->binary = std::move(message.binary);
    found->second.withBinary = std::move(program);
  }
  return {};
}

protocol::Choice Responder::answer(protocol::Choose &message) {
  return handler.choose({find(message.key).program, message.kernel, message.number});
}

protocol::Done Responder::answer(protocol::Skipped &message) {
  handler.launchSkipped(
      {find(message.launch.key).program, message.launch.kernel, message.launch.number},
      message.reason);
  return {};
}

protocol::RunReply Responder::answer(protocol::Run &message) {
  protocol::validate(message.launch);
  message.launch.program = find(message.key).program;
  std::vector<launch::Memory> &memory = message.launch.memory;
  std::vector<std::string> before(memory.size());
  std::ranges::transform(memory, before.begin(), hashOf);
  RunOutcome outcome = handler.run(message.launch, message.stack);
  if (!outcome.ran)
    return {};
  // Unchanged memory goes back without its bytes: hashing is much cheaper than sending.
  for (size_t index = 0; index < before.size(); ++index)
    if (hashOf(memory.at(index)) == before[index])
      memory[index].bytes.clear();
  return {true, std::move(outcome.printed), std::move(memory)};
}

protocol::Done Responder::answer(protocol::RecordInputs &message) {
  protocol::validate(message.launch);
  message.launch.program = find(message.key).withBinary;
  handler.recordInputs(message.launch, message.stack);
  awaitingOutputs.emplace(message.launch.number, std::move(message.launch));
  return {};
}

protocol::Done Responder::answer(protocol::RecordOutputs &message) {
  auto waiting = awaitingOutputs.extract(message.number);
  if (!waiting || !message.memory)
    return {};
  launch::Launch &launch = waiting.mapped();
  protocol::validateResult(launch.memory, *message.memory, false);
  for (size_t index = 0; index < launch.memory.size(); ++index)
    launch.memory[index].output = std::move((*message.memory)[index].bytes);
  handler.recordOutputs(launch);
  return {};
}

protocol::Done Responder::answer(protocol::CallFailed &message) {
  handler.callFailed(message);
  return {};
}

protocol::Done Responder::answer(protocol::BuildFailedSilently &message) {
  handler.buildFailedSilently(message.program);
  return {};
}

protocol::Done Responder::answer(protocol::SaveTemps &message) {
  const std::string program = installedPath("bin/kloupe");
  if (::access(program.c_str(), X_OK) != 0) // The replayer may be installed alone.
    return {};
  // In a process of its own, as a driver's binary may be anything.
  const ProcessResult result =
      runProcess({program, "disasm", message.stem + ".bin", "-o", message.stem + ".isa"});
  if (!result.status.ok())
    diagnostics.warn("-save-temps: the driver's binary is saved, but cannot be disassembled:\n{}",
                     trim(result.errors));
  return {};
}

protocol::Done Responder::answer(protocol::Trouble &message) {
  diagnostics.warn("{}", message.text);
  return {};
}

} // namespace kloupe::serve
