#include "check/host_findings.h"

#include "driver/compare.h"

#include <algorithm>

namespace kloupe::check {
namespace {

using findings::Finding;
using findings::FindingKind;

struct RuleText {
  FindingKind kind;
  std::string_view hint;
};

// In the order of protocol::Rule.
constexpr RuleText rules[] = {
    {FindingKind::ReleasedObject, ""},
    {FindingKind::WrongObject, ""},
    {FindingKind::MappedBuffer, "enqueue the unmap before the launch"},
    {FindingKind::ConstantLimit, "pass the data as `global const` instead"},
    {FindingKind::ImageReadAndWritten, "write to a second image, or use one read_write parameter"},
    {FindingKind::UnorderedCommands,
     "put the first command's event in the second one's wait list; clFlush orders nothing"},
    {FindingKind::TransferSourceChanged,
     "wait for the command's event before using the memory again, or make the call blocking"},
    {FindingKind::ProgramNotBuilt, "list this device in clBuildProgram, or list none"},
};

protocol::Parameter::Kind kindOf(const engine::Parameter &parameter) {
  using Kind = protocol::Parameter::Kind;
  switch (parameter.kind) {
  case engine::Parameter::Kind::Value:
    return Kind::Value;
  case engine::Parameter::Kind::Pointer:
    return parameter.space == engine::Space::Local      ? Kind::Local
           : parameter.space == engine::Space::Constant ? Kind::Constant
                                                        : Kind::Global;
  case engine::Parameter::Kind::Image:
    return parameter.declaration.starts_with("read_only")    ? Kind::ReadImage
           : parameter.declaration.starts_with("write_only") ? Kind::WriteImage
                                                             : Kind::ReadWriteImage;
  case engine::Parameter::Kind::Sampler:
    return Kind::Sampler;
  default:
    return Kind::Other;
  }
}

} // namespace

Finding findingFor(const protocol::RuleBroken &breach, StackDescriber &stacks) {
  const RuleText &rule = rules[static_cast<size_t>(breach.rule)];
  Finding finding{rule.kind, breach.kernel, breach.message, stacks.frames(breach.stack)};
  finding.onHost = true;
  finding.launch = breach.launch;
  if (!breach.noteStack.empty())
    finding.related = {breach.note, stacks.frames(breach.noteStack)};
  if (!rule.hint.empty())
    finding.hints.emplace_back(rule.hint);
  return finding;
}

Finding findingFor(const protocol::ObjectMade &leaked, StackDescriber &stacks) {
  Finding finding{FindingKind::Leak, "", fmt::format("this {} was never released", leaked.type),
                  stacks.frames(leaked.stack)};
  finding.onHost = true;
  return finding;
}

std::optional<Finding> findMismatch(launch::Launch launch, const engine::Signature &signature,
                                    uint64_t ulps) {
  for (launch::Memory &memory : launch.memory) {
    std::vector<uint8_t> drivers = std::exchange(*memory.output, memory.bytes);
    protocol::Patch::of(memory.written, drivers).applyTo(*memory.output);
  }
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    if (const auto *buffer = std::get_if<launch::BufferArgument>(&launch.arguments[index]);
        buffer && signature.parameters[index].element)
      launch.memory[buffer->memory].element = *signature.parameters[index].element;

  const std::vector<driver::Difference> differences = driver::compareWithOutputs(launch, ulps);
  const auto first = std::ranges::find_if(
      differences, [](const driver::Difference &each) { return each.mismatches != 0; });
  if (first == differences.end())
    return std::nullopt;
  Finding finding{FindingKind::DriverMismatch, launch.kernel,
                  fmt::format("the driver's outputs of launch {} differ from the engine's: {}",
                              launch.number, first->describe("driver", "engine"))};
  finding.onHost = true;
  finding.launch = launch.number;
  finding.hints.emplace_back(
      first->mostUlps ? "rounding may add up to this; --ulps sets how much is allowed"
                      : "the result may depend on the order of atomics or on the group size, or "
                        "hold floats that were rounded differently");
  return finding;
}

std::vector<protocol::Parameter> describeParameters(const engine::Signature &signature) {
  std::vector<protocol::Parameter> parameters;
  parameters.reserve(signature.parameters.size());
  for (const engine::Parameter &parameter : signature.parameters)
    parameters.push_back({kindOf(parameter), parameter.declaration});
  return parameters;
}

} // namespace kloupe::check
