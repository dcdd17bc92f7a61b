// Turns each message of the layer into calls of a Handler, and into its reply.
#pragma once

#include "serve/handler.h"
#include "support/diagnostics.h"

#include <map>

namespace kloupe::serve {

class Responder {
public:
  Responder(Handler &receiver, Diagnostics trouble)
      : handler(receiver), diagnostics(std::move(trouble)) {}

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

private:
  struct Known {
    ProgramPointer program;
    ProgramPointer withBinary;
    unsigned users = 0;
  };

  /// An unknown key, which a forked process can hold, gives a program without source.
  Known find(const protocol::ProgramKey &key) const;

  Handler &handler;
  Diagnostics diagnostics;
  std::map<protocol::ProgramKey, Known> programs;
  std::map<uint64_t, launch::Launch> awaitingOutputs;
};

} // namespace kloupe::serve
