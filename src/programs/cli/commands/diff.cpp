// kloupe diff: two binaries or listings, function by function.
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/profiling.h"
#include "inspect/comparison.h"
#include "support/error.h"

namespace kloupe::cli {
namespace {

class Diff final : public Command {
  Input input;
  std::string otherPath;
  std::string outputPath;
  std::optional<uint64_t> context;
  ProfileDiff profiles;
  bool brief = false;
  bool json = false;

  void declare(Arguments &arguments) override {
    arguments.positional("OLD", &input.path, "A binary, a listing or a profile");
    arguments.positional("NEW", &otherPath, "The one to compare it with");
    input.declareSelection(arguments);
    arguments.option("--context", "N", &context, "Unchanged instructions around a change (3)");
    arguments.flag("--brief", &brief, "Show resources and the instruction mix, but no code");
    profiles.declare(arguments);
    arguments.json(&json);
    arguments.output(&outputPath);
  }

  int run() override {
    if (input.path == "-" && otherPath == "-")
      fail("only one of the files can be standard input");
    if (profiles.appliesTo(input.path, otherPath))
      return profiles.run(input.path, otherPath, json, outputPath);
    const std::vector<model::Module> first = modulesOf(input.path), second = modulesOf(otherPath);
    Output output(outputPath);
    const inspect::Verdict verdict =
        inspect::compareFiles(output, first, second,
                              {.wantsFunction = input.readOptions().wantsFunction,
                               .json = json,
                               .context = brief ? std::nullopt : std::optional(context.value_or(3)),
                               .diagnostics = messages()});
    if (verdict == inspect::Verdict::NothingToCompare)
      fail("neither file has {}", input.kernel.empty() ? "code" : "a function " + input.kernel);
    output.commit();
    return verdict == inspect::Verdict::Different ? status::found : status::ok;
  }

  std::vector<model::Module> modulesOf(const std::string &path) const {
    Input whole = input;
    whole.path = path;
    whole.kernel.clear();
    std::vector<model::Module> modules;
    whole.forEachModule(whole.open(),
                        [&](model::Module &module) { modules.push_back(std::move(module)); });
    return modules;
  }
};

const Registration<Diff> registration("diff", Group::Read,
                                      "Compare two binaries or listings, kernel by kernel",
                                      "kloupe diff old.bin new.bin");

} // namespace
} // namespace kloupe::cli
