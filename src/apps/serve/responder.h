// Turns each message of the layer into calls of a Handler, and into its reply.
#pragma once

#include "serve/handler.h"
#include "serve/mirrors.h"
#include "support/diagnostics.h"

#include <map>

namespace kloupe::serve {

class Responder {
public:
  Responder(Handler &receiver, Diagnostics trouble)
      : handler(receiver), diagnostics(std::move(trouble)) {}

  /// The next messages come from this process.
  void listenTo(int process) { caller = &processes[process]; }
  /// It has closed its last connection.
  void processEnded(int process);
  /// Gets the number of a launch whose caller should not wait for it.
  std::function<void(uint64_t)> releaseCaller = [](uint64_t) {};

  protocol::Done answer(protocol::ProgramBuilt &message);
  protocol::Done answer(protocol::ProgramReleased &message);
  protocol::Done answer(protocol::ProgramBinary &message);
  protocol::Choice answer(protocol::Choose &message);
  protocol::Done answer(protocol::Skipped &message);
  protocol::RunReply answer(protocol::Run &message);
  protocol::Done answer(protocol::RecordInputs &message);
  protocol::Done answer(protocol::RecordOutputs &message);
  protocol::Done answer(protocol::CallFailed &message);
  protocol::Done answer(protocol::BuildFailedSilently &message);
  protocol::Done answer(protocol::SaveTemps &message);
  protocol::Done answer(protocol::Trouble &message);
  std::vector<protocol::Parameter> answer(protocol::DescribeKernel &message);
  protocol::Done answer(protocol::RuleBroken &message);
  protocol::Done answer(protocol::ObjectMade &message);
  protocol::Done answer(protocol::ObjectReleased &message);
  protocol::Done answer(protocol::CachedBinary &message);
  protocol::Done answer(protocol::Unseen &message);

private:
  struct Known {
    ProgramPointer program;
    ProgramPointer withBinary;
  };

  struct Process {
    Mirrors mirrors;
    std::map<uint64_t, std::pair<uint64_t, protocol::ObjectMade>> objects; ///< With their order.
  };

  /// An unknown key, which a forked process can hold, gives a program without source.
  Known find(const protocol::ProgramKey &key) const;

  Handler &handler;
  Diagnostics diagnostics;
  std::map<protocol::ProgramKey, Known> programs;
  std::map<uint64_t, launch::Launch> awaitingOutputs;
  std::map<int, Process> processes;
  Process *caller = &processes[0];
  uint64_t objectsMade = 0;
};

} // namespace kloupe::serve
