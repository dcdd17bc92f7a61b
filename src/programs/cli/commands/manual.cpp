// kloupe manual: the man page and shell completions, made from the commands' declarations.
#include "cli/help.h"
#include "cli/program.h"
#include "support/files.h"
#include "support/text.h"

namespace kloupe::cli {
namespace {

template <typename Visit> void forEachCommand(Visit visit) {
  for (const CommandInfo &info : allCommands()) {
    std::unique_ptr<Command> command = info.make();
    Arguments arguments;
    command->declare(arguments);
    visit(info, arguments);
  }
}

/// `text` with a backslash before each of `special`.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (char letter : text)
    result.append(special.find(letter) != special.npos, '\\').push_back(letter);
  return result;
}

std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (char letter : text)
    result += letter == '\\'   ? "\\e"
              : letter == '-'  ? "\\-"
              : letter == '\'' ? "\\(aq"
                               : std::string(1, letter);
  return result;
}

std::string shellQuoted(std::string_view text) {
  std::string result = "'";
  for (char letter : text)
    result += letter == '\'' ? "'\\''" : std::string(1, letter);
  return result + "'";
}

void writeTerms(Output &out, std::string_view title,
                std::initializer_list<std::pair<std::string_view, std::string_view>> terms) {
  out.print(".SH \"{}\"\n", title);
  for (auto [term, meaning] : terms)
    out.print(".TP\n{}\n{}\n", roff(term), roff(meaning));
}

void writeMan(Output &out) {
  out.print(".TH KLOUPE 1\n.nh\n.ad l\n.SH NAME\nkloupe \\- {}\n", identity().tagline);
  out.write(".SH SYNOPSIS\n.B kloupe\n.I COMMAND\n.RI [ OPTIONS ]\n.br\n.B kloupe\n.I FILE\n"
            ".SH DESCRIPTION\nShows what a GPU kernel is and what it does, with no GPU or vendor "
            "driver.\nA file is recognized by its content, and \\- stands for standard input.\n"
            "A file alone is the same as\n.BR \"kloupe info\" .\n");
  std::optional<Group> group;
  forEachCommand([&](const CommandInfo &info, const Arguments &arguments) {
    if (group != info.group)
      out.print(".SH \"{}\"\n", groupTitle(info.group));
    group = info.group;
    out.print(".SS \"{}\"\n{}.\n", roff(usageLine(info, arguments)), roff(info.summary));
    for (const ArgumentSpec &spec : arguments.specs)
      out.print(".TP\n.B \"{}\"\n{}\n", roff(argumentHeading(spec)), roff(spec.help));
    out.print(".PP\nExample:\n{}\n", roff(info.example));
  });
  writeTerms(out, "EXIT STATUS",
             {{"0", "Done, and nothing is wrong."},
              {"1", "Something was found: a bug, a mismatch, a compile error or damaged input."},
              {"2", "Wrong usage, or input that cannot be used."},
              {"other", "check, capture and debug pass on the application's status."}});
  writeTerms(out, "ENVIRONMENT",
             {{"NO_COLOR", "Turns colour off."},
              {"CUDA_PATH, CUDA_HOME", "Where to look for ptxas and nvdisasm, after PATH."},
              {"TMPDIR", "Where temporary files go."},
              {"XDG_CACHE_HOME", "Where compiled kernels are kept."},
              {"KLOUPE_CACHE_MB", "How much room they may take."},
              {"KLOUPE_MAX_MEMORY_MIB", "How much the buffers of one launch may take."}});
  out.write(".SH \"SEE ALSO\"\nThe manual and recipes in share/doc/kloupe.\n");
}

void writeBash(Output &out) {
  out.write("# Completion of kloupe for bash.\n_kloupe() {\n"
            "  local word=${COMP_WORDS[COMP_CWORD]} options='' words=''\n"
            "  case ${COMP_WORDS[1]} in\n");
  std::vector<std::string> commands;
  forEachCommand([&](const CommandInfo &info, const Arguments &arguments) {
    commands.push_back(info.name);
    std::vector<std::string> options{"--help"};
    out.print("    {})\n", info.name);
    for (const ArgumentSpec &spec : arguments.specs) {
      std::string choices = join(spec.choices, " ");
      if (spec.isPositional() && !choices.empty())
        out.print("      words='{}'\n", choices);
      for (std::string_view name :
           split(spec.isPositional() ? "" : std::string_view(spec.names), ',')) {
        options.emplace_back(name);
        if (!name.empty() && !choices.empty())
          out.print("      [[ $3 != {} ]] || words='{}'\n", name, choices);
      }
    }
    out.print("      options='{}' ;;\n", join(options, " "));
  });
  out.print("  esac\n  ((COMP_CWORD > 1)) || words='{}' options='--help --version'\n"
            "  [[ $word != -* ]] || words=$options\n"
            "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}}\n"
            "complete -o default -F _kloupe kloupe\n",
            join(commands, " "));
}

std::vector<std::string> zshSpecs(const ArgumentSpec &spec) {
  std::string action = spec.choices.empty() ? "_files" : "(" + join(spec.choices, " ") + ")";
  std::string many = std::holds_alternative<std::vector<std::string> *>(spec.target) ? "*" : "";
  if (spec.isPositional())
    return {fmt::format("{}:{}:{}", many, escaped(spec.names, ":"), action)};
  std::string value = std::holds_alternative<bool *>(spec.target) ? "" : ":value:" + action;
  std::vector<std::string> result;
  for (std::string_view name : split(spec.names, ','))
    result.push_back(fmt::format("{}{}[{}]{}", many, name, escaped(spec.help, "[]:\\"), value));
  return result;
}

void writeZsh(Output &out) {
  out.write("#compdef kloupe\nif ((CURRENT == 2)); then\n  local -a known=(\n");
  for (const CommandInfo &info : allCommands())
    out.print("    {}\n", shellQuoted(info.name + ":" + info.summary));
  out.write("  )\n  _describe command known || _files\n  return\nfi\n"
            "shift words\n((CURRENT--))\ncase $words[1] in\n");
  forEachCommand([&](const CommandInfo &info, const Arguments &arguments) {
    out.print("  {}) _arguments '--help[Show the options and an example]'", info.name);
    for (const ArgumentSpec &spec : arguments.specs)
      for (const std::string &text : zshSpecs(spec))
        out.print(" \\\n    {}", shellQuoted(text));
    out.write(arguments.application ? " '*:application:_files' ;;\n" : " ;;\n");
  });
  out.write("esac\n");
}

class Manual final : public Command {
  std::string format;
  std::string path;

  void declare(Arguments &arguments) override {
    arguments.positional("FORMAT", &format, "man, bash or zsh").oneOf({"man", "bash", "zsh"});
    arguments.output(&path);
  }

  int run() override {
    Output output(path);
    (format == "man" ? writeMan : format == "bash" ? writeBash : writeZsh)(output);
    output.commit();
    return status::ok;
  }
};

const Registration<Manual> registration("manual", Group::Setup,
                                        "Write the man page, or a shell's completions",
                                        "kloupe manual man | man -l -");

} // namespace
} // namespace kloupe::cli
