import { type Command, type CommandOptions, Option } from "commander";
import { UsageError } from "../../errors.js";
import type { Invocation } from "../invocation.js";
import { amount, balance, duration, names, pairs, share, whole } from "../optionTypes.js";

const RIVALS = "others first move each price this share of the way to the recent share of Yes";
const COLUMNS = "the dataset's own names for fields, such as question=Title,asOf=Date";
const DATES = "whether the day or the month comes first in the dataset's 01/02/2026";

/** A command's own file is imported when it runs, so that `--help` loads no chain, store or SDK. */
export function addCommands(program: Command, cli: Invocation): void {
  program
    .option("--json", "print one JSON document, with progress on standard error")
    .option("--env-file <file>", "read settings from this file instead of ./.env");
  addRunCommands(program.commandsGroup("Run:"), cli);
  addLookCommands(program.commandsGroup("Look:"), cli);
  addControlCommands(program.commandsGroup("Control:"), cli);
  addMoneyCommands(program.commandsGroup("Money:"), cli);
  addBackupCommands(program.commandsGroup("Backups:"), cli);
  addTryCommands(program.commandsGroup("Try:"), cli);
  addDevelopCommands(program.commandsGroup("Develop:"), cli);
  program.commandsGroup("Help:").helpCommand(true);
}

function add(parent: Command, name: string, about: string, options?: CommandOptions): Command {
  return parent.command(name, options).description(about);
}

function addRunCommands(program: Command, cli: Invocation): void {
  add(program, "run", "wake the agent once (the default)", { isDefault: true })
    .option("--task <text>", "something to do or answer in this waking")
    .option("--verify", "have the model judge the task against the trace and the ledger, and retry")
    .option("--dry-run", "show what it would do, on a throwaway fork of its chain")
    .option("--if-needed", "make no model call unless something has changed that is worth one")
    .allowExcessArguments()
    .hook("preAction", refuseUnknownCommand)
    .action(async (options) => (await import("./run.js")).run(cli, options));
  add(program, "schedule", "wake on SCHEDULE, in UTC, until stopped")
    .option("--watch", "also act on each new market at once, with no model")
    .action(async (options) => (await import("./run.js")).schedule(cli, options));
}

function addLookCommands(program: Command, cli: Invocation): void {
  add(program, "status", "show balances, positions and books")
    .option("--all", "compare all agents in the store, as each last saw itself")
    .action(async (options) => (await import("./look/status.js")).status(cli, options));
  add(program, "digest", "show what has happened since the last digest")
    .option("--send", "also send it to the alert channels, so that the next begins here")
    .action(async (options) => (await import("./look/digest.js")).digest(cli, options));
  add(program, "verdict", "say whether it beats leaving the money in sDAI, after every cost")
    .option("--days <n>", "default: its whole life", whole(1, 36_500))
    .action(async (options) => (await import("./look/reports.js")).verdict(cli, options));
  add(program, "why", "say why it bet or did not, in one market or over the last day")
    .argument("[market]", "a market's handle or address")
    .action(async (market) => (await import("./look/reports.js")).why(cli, market));
  add(program, "forecasters", "show each forecaster's record and trust").action(async () =>
    (await import("./look/reports.js")).forecasters(cli),
  );
  add(program, "history", "list past wakings, or show every step of one")
    .argument("[id]", "a waking's number", whole(0))
    .option("--limit <n>", "how many to list", whole(1), 20)
    .action(async (id, { limit }) =>
      (await import("./look/history.js")).history(cli, { id, limit }),
    );
  add(program, "files", "list the agent's files, or print one")
    .argument("[name]", "a file's name")
    .action(async (name) => (await import("./look/files.js")).files(cli, name));
  add(program, "dashboard", "serve a read-only page about the agent, on loopback")
    .option("--port <n>", "0 picks a free one", whole(0, 65_535), 4100)
    .action(async (options) => (await import("./look/dashboard.js")).dashboard(cli, options));
  add(program, "doctor", "check every setting and service, signing nothing")
    .option("--send-test", "also send a test alert and a heartbeat")
    .action(async (options) => (await import("./look/doctor.js")).doctor(cli, options));
}

function addControlCommands(program: Command, cli: Invocation): void {
  add(program, "init", "make a key, and a settings file that holds it").action(async () =>
    (await import("./control/init.js")).init(cli),
  );
  add(program, "pause", "stop all spending, even in a waking under way").action(async () =>
    (await import("./control/pause.js")).pause(cli),
  );
  add(program, "resume", "lift a pause, or the stop that a flag names")
    .option("--drawdown", "lift the drawdown stop, and measure the next fall from here")
    .option("--wind-down", "end the winding down that withdraw --when-settled began")
    .option("--key-is-safe", "lift the stop after a suspected theft")
    .option("--alerts", "mark the model's messages, and alerts of what is past, as read")
    .action(async (options) => (await import("./control/pause.js")).resume(cli, options));
  add(program, "tell", "give the model a standing instruction")
    .argument("[text...]", 'such as "Leave elections alone."')
    .option("--list", "show the instructions that stand")
    .option("--drop <n>", "withdraw one, by its number", whole(1))
    .action(async (words, options) =>
      (await import("./control/tell.js")).tell(cli, words, options),
    );
  addPromptCommands(program, cli);
  addRulesCommands(program, cli);
}

function addPromptCommands(program: Command, cli: Invocation): void {
  const load = () => import("./control/prompt.js");
  const prompt = add(program, "prompt", "read and govern the agent's own part of its prompt");
  add(prompt, "show", "print a version (the default)", { isDefault: true })
    .argument("[version]", "default: the current one", whole(0))
    .action(async (version) => (await load()).show(cli, version));
  add(prompt, "history", "list the versions, and who wrote each").action(async () =>
    (await load()).history(cli),
  );
  add(prompt, "notes", "list the versions of its notes for its forecaster").action(async () =>
    (await load()).notes(cli),
  );
  add(prompt, "diff", "compare two versions")
    .argument("[from]", "default: the one before the current", whole(0))
    .argument("[to]", "default: the current one", whole(0))
    .action(async (from, to) => (await load()).diff(cli, { from, to }));
  add(prompt, "rollback", "bring back an earlier text, as a new version")
    .argument("<version>", "the version to bring back", whole(0))
    .action(async (version) => (await load()).rollback(cli, version));
  add(prompt, "set", "store a file's text as a new version")
    .argument("<file>", "a text file")
    .action(async (file) => (await load()).set(cli, file));
  add(prompt, "freeze", "stop the agent from rewriting its prompt").action(async () =>
    (await load()).freeze(cli, true),
  );
  add(prompt, "unfreeze", "let it rewrite its prompt again").action(async () =>
    (await load()).freeze(cli, false),
  );
}

function addRulesCommands(program: Command, cli: Invocation): void {
  const load = () => import("./control/savedCode.js");
  const rules = add(program, "rules", "read and govern the rules that the agent wrote");
  add(rules, "list", "show each one's code, record and profit (the default)", {
    isDefault: true,
  }).action(async () => (await load()).listRules(cli));
  add(rules, "show", "show every version of one")
    .argument("<name>", "a rule's name")
    .action(async (name) => (await load()).showRule(cli, name));
  add(rules, "retire", "stop one")
    .argument("<name>", "a rule's name")
    .action(async (name) => (await load()).retireRule(cli, name));
}

function addMoneyCommands(program: Command, cli: Invocation): void {
  add(program, "withdraw", "return all that can be freed to OPERATOR_ADDRESS, and stay paused")
    .option(
      "--amount <xdai>",
      "send only this much, from cash and savings, and do not pause",
      amount,
    )
    .option("--when-settled", "sell no bet: stop new ones, and send the money as bets settle")
    .option("--dry-run", "show what it would do, and change nothing")
    .option(
      "--wait <seconds>",
      "for a waking to free the wallet; default: MAX_SECONDS + 30",
      Number,
    )
    .option("--yes", "do not ask first at a terminal")
    .action(async (options) => (await import("./money/withdraw.js")).withdraw(cli, options));
  add(
    program,
    "panic",
    "the key may be stolen: stop at once, and send what is on it to OPERATOR_ADDRESS",
  ).action(async () => (await import("./money/panic.js")).panic(cli));
  const safe = add(program, "safe", "write a file for your Safe's owner to sign");
  add(safe, "setup", "give the agent a daily spending limit, or change it")
    .option(
      "--limit <xdai>",
      "default: MAX_DAILY_XDAI, or a tenth of the Safe if that is less",
      amount,
    )
    .action(async (options) => (await import("./money/safe.js")).setup(cli, options));
  add(safe, "revoke", "take the agent's spending limit away").action(async () =>
    (await import("./money/safe.js")).revoke(cli),
  );
  add(program, "forgive-debt", "write off what the agent owes you for thinking")
    .argument("[xdai]", "default: all of it", amount)
    .action(async (xdai) => (await import("./money/forgiveDebt.js")).forgiveDebt(cli, xdai));
  add(program, "export", "write the books or the bets as CSV, or the whole agent as JSON Lines")
    .addOption(
      new Option("--format <format>", "default: csv, unless --out ends in .jsonl").choices([
        "csv",
        "bets",
        "jsonl",
      ]),
    )
    .option("--from <date>", "with bets: the first day, as 2026-01-01, in UTC")
    .option("--to <date>", "with bets: the last day")
    .option("--out <file>", "default: standard output")
    .action(async (options) => (await import("./money/export.js")).exportCommand(cli, options));
}

function addBackupCommands(program: Command, cli: Invocation): void {
  add(program, "backup", "copy the store, or on Postgres this agent, safely even while it runs")
    .option("--out <file>", "default: a new file in BACKUP_DIR")
    .action(async (options) => (await import("./backups/backup.js")).backup(cli, options));
  add(program, "restore", "put a backup back, and keep what it replaces")
    .argument("<file>", "a backup, or an export in JSON Lines")
    .option("--new-wallet", "all that it has learned goes on under this key, with fresh books")
    .action(async (file, options) =>
      (await import("./backups/restore.js")).restore(cli, file, options),
    );
  add(program, "import", "add an agent from a backup or an export to this store")
    .argument("<file>", "a backup, or an export in JSON Lines")
    .action(async (file) =>
      (await import("./backups/restore.js")).restore(cli, file, { isImport: true }),
    );
  add(program, "adopt", "move the live wallet to this store, on purpose").action(async () =>
    (await import("./backups/adopt.js")).adopt(cli),
  );
}

function addTryCommands(program: Command, cli: Invocation): void {
  add(program, "simulate", "live whole lifetimes on a local chain, with play money")
    .option("--dataset <file>", "replay resolved markets from CSV, JSON or JSON Lines")
    .option("--columns <field=column>", COLUMNS, pairs)
    .addOption(new Option("--dates <order>", DATES).choices(["dmy", "mdy"]))
    .option("--fork", "use the markets that are open on RPC_URL, at FORK_BLOCK or now")
    .option(
      "--forecaster <skill>",
      "in the generated world: noise, skilled (the default) or fading",
    )
    .option("--markets <n>", "how many markets to generate (default: 200)", whole(1, 10_000))
    .option("--rivals <share>", RIVALS, share)
    .option("--strategy <names>", "any of agent (the default), hold, always-no, raw-kelly", names)
    .option("--seed <n>", "the first seed (default: 1)", whole(0))
    .option("--seeds <n>", "how many seeds to live (default: 1)", whole(1, 1000))
    .option("--balance <xdai>", "what each lifetime starts with (default: 10)", balance)
    .option("--forecast-cost <xdai>", "the price of a recorded forecast (default: 0.002)", amount)
    .option(
      "--max-cost <usd>",
      "the most that a model may really cost (default: MAX_DAILY_THINKING_XDAI)",
      amount,
    )
    .option("--report <file>", "where the HTML report goes (default: simulation.html in DATA_DIR)")
    .option("--keep <file>", "save what the agent wrote, for `restore --new-wallet`")
    .action(async (options) => (await import("./try/simulate.js")).simulate(cli, options));
  add(program, "backtest", "replay past markets through the free forecasters, as pure arithmetic")
    .option("--dataset <file>", "resolved markets, from CSV, JSON or JSON Lines")
    .option("--columns <field=column>", COLUMNS, pairs)
    .addOption(new Option("--dates <order>", DATES).choices(["dmy", "mdy"]))
    .option(
      "--days <n>",
      "the chain's last days, when there is no dataset (default: 30)",
      whole(1, 3650),
    )
    .option(
      "--delay <time>",
      "act this long after a market appears (default: at the next slot of SCHEDULE)",
      duration,
    )
    .addOption(
      new Option("--watch", "act as soon as your agent does under `schedule --watch`").conflicts(
        "delay",
      ),
    )
    .option("--rivals <share>", RIVALS, share)
    .option("--balance <xdai>", "what it starts with (default: 10)", balance)
    .option("--report <file>", "where the HTML report goes (default: backtest.html in DATA_DIR)")
    .action(async (options) => (await import("./try/backtest.js")).backtest(cli, options));
}

function addDevelopCommands(program: Command, cli: Invocation): void {
  add(program, "call", "call one Function by hand, through the same guard")
    .argument("<call>", "such as 'Sum(2, 3)'")
    .action(async (text) => (await import("./develop/call.js")).call(cli, text));
  addFunctionsCommands(program, cli);
  const own = add(program, "new", "write the start of something of your own");
  add(own, "function", "write a Function class and its test")
    .argument("<name>", "the name of the class, such as Hypotenuse")
    .action(async (name) => (await import("./develop/newFunction.js")).newFunction(cli, name));
  add(program, "test", "run the tests of your own Functions")
    .argument("[files...]", "default: every *.test.ts in FUNCTIONS_DIR")
    .action(async (files) => (await import("./develop/test.js")).test(cli, files));
  add(program, "mcp", "serve the Functions to an MCP client, over standard input and output")
    .option("--allow-spend", "also offer the Functions that spend")
    .action(async (options) => (await import("./develop/mcp.js")).mcp(cli, options));
  add(program, "chain", "serve a fresh local Gnosis Chain until stopped")
    .option("--port <n>", "0 picks a free one", whole(0, 65_535), 8545)
    .option("--markets <n>", "how many markets to create", whole(0, 1000), 8)
    .option("--safe", "add a Safe that holds 200 xDAI and gives the key a limit of 5 a day")
    .option("--rough", "serve it as a public RPC would: slow blocks, lag, limits, other traders")
    .option("--seed <seed>", "with --rough: picks the markets, trades and faults (default: 1)")
    .option("--block-seconds <s>", "with --rough: time between blocks (default: 5)", Number)
    .option("--past-days <n>", "with --rough: days of past markets (default: 0)", whole(0, 365))
    .action(async (options) => (await import("./develop/chain.js")).chain(cli, options));
  add(
    program,
    "dataset",
    "write resolved markets to a file, for `backtest` and `simulate` to replay",
  )
    .addOption(
      new Option("--from <source>", "the chain, or the forecasts on Omen that Olas has scored")
        .choices(["chain", "olas"])
        .default("chain"),
    )
    .option("--days <n>", "how far back to read (default: HISTORY_DAYS)", whole(1, 3650))
    .option("--delay <time>", "take each price this long after creation (default: 1m)", duration)
    .requiredOption("--out <file>", "where the JSON Lines go")
    .action(async (options) => (await import("./develop/dataset.js")).dataset(cli, options));
}

function addFunctionsCommands(program: Command, cli: Invocation): void {
  const load = () => import("./control/savedCode.js");
  const functions = add(
    program,
    "functions",
    "list the Functions, and govern those that the agent wrote",
  );
  add(functions, "list", "list those that are switched on, with their timers (the default)", {
    isDefault: true,
  }).action(async () => (await import("./develop/functions.js")).functions(cli));
  add(functions, "show", "show every version of one that the agent wrote")
    .argument("<name>", "a Function's name")
    .action(async (name) => (await load()).showFunction(cli, name));
  add(functions, "retire", "stop one that the agent wrote, and its timers")
    .argument("<name>", "a Function's name")
    .action(async (name) => (await load()).retireFunction(cli, name));
}

/** A mistyped command reaches the default one as an argument, and must not wake the agent. */
function refuseUnknownCommand({ args: [word], parent }: Command): void {
  if (word === undefined) return;
  const names = parent?.commands.map((command) => command.name()).join(", ");
  throw new UsageError(
    `"${word}" is not a command. Use one of ${names}; a task goes after --task.`,
  );
}
