#include "serve/responder.h"

#include "protocol/validate.h"
#include "support/paths.h"
#include "support/text.h"

#include <algorithm>

#include <unistd.h>

namespace kloupe::serve {

Responder::Known Responder::find(const protocol::ProgramKey &key) const {
  if (const auto found = programs.find(key); found != programs.end())
    return found->second;
  const auto empty = std::make_shared<const launch::Program>();
  return {empty, empty};
}

protocol::Done Responder::answer(protocol::ProgramBuilt &message) {
  const auto program = std::make_shared<const launch::Program>(std::move(message.program));
  programs[message.key] = {program, program};
  handler.programBuilt(program);
  return {};
}

protocol::Done Responder::answer(protocol::ProgramReleased &message) {
  if (const auto released = programs.extract(message.key))
    handler.programReleased(released.mapped().program);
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
  Mirrors::Loan loan(caller->mirrors, message);
  protocol::validate(message.launch);
  message.launch.program = find(message.key).program;
  const uint64_t number = message.launch.number;
  RunOutcome outcome =
      handler.run(message.launch, {std::move(message.details), [&] { releaseCaller(number); }});
  std::vector<protocol::MemoryResult> results = loan.results(outcome);
  if (!outcome.ran)
    return {};
  for (size_t index = 0; index < std::min(results.size(), outcome.read.size()); ++index)
    results[index].read = std::move(outcome.read[index]);
  if (!outcome.compare)
    return {protocol::Verdict::Ran, std::move(outcome.printed), std::move(results)};
  awaitingOutputs.emplace(number, message.launch);
  return {protocol::Verdict::Compare, {}, std::move(results)};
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
  protocol::validateOutputs(launch.memory, *message.memory);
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

std::vector<protocol::Parameter> Responder::answer(protocol::DescribeKernel &message) {
  return handler.parametersOf({find(message.key).program, message.kernel});
}

protocol::Done Responder::answer(protocol::RuleBroken &message) {
  protocol::requireSound(message.rule <= protocol::Rule::ProgramNotBuilt, "rule");
  handler.ruleBroken(message);
  return {};
}

protocol::Done Responder::answer(protocol::ObjectMade &message) {
  caller->objects[message.handle] = {++objectsMade, message};
  return {};
}

protocol::Done Responder::answer(protocol::ObjectReleased &message) {
  caller->objects.erase(message.handle);
  return {};
}

protocol::Done Responder::answer(protocol::CachedBinary &message) {
  handler.binaryFound(message.path);
  return {};
}

protocol::Done Responder::answer(protocol::Unseen &message) {
  diagnostics.warn("{}", message.text);
  handler.launchesUnseen();
  return {};
}

void Responder::processEnded(int process) {
  const auto ended = processes.extract(process);
  listenTo(0);
  if (!ended)
    return;
  std::map<uint64_t, const protocol::ObjectMade *> inOrder;
  for (const auto &[handle, object] : ended.mapped().objects)
    inOrder[object.first] = &object.second;
  for (const auto &[order, object] : inOrder)
    handler.objectLeft(*object);
}

} // namespace kloupe::serve
