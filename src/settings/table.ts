import { creators } from "../chain/gnosis.js";
import * as is from "./types.js";

export type Setting = {
  type: is.SettingType<unknown>;
  about: string;
  /** As it would be written in `.env`; `""` is an empty list. With none, unset is `undefined`. */
  default?: string;
  /** What holds while it is unset, where no value can say that. */
  unset?: string;
  /** `value` hides all of it from every output; `url` hides the credentials in it. */
  secret?: "value" | "url";
  /** Resolved against the folder of the settings file. */
  path?: true;
  /** Starts a section of `.env.example` and of the manual. */
  section?: string;
};

const addresses = is.listOf(is.address);
const secretUrl = { type: is.httpUrl, secret: "url" } as const;
const apiKey = {
  type: is.word("a key in plain ASCII with no spaces", /^[!-~]+$/),
  secret: "value",
} as const;

/** Every setting, by its name in the environment. `npm run docs` writes the manual from this. */
export const SETTINGS = {
  NETWORK: {
    section: "Chain",
    type: is.oneOf("local", "fork", "paper", "gnosis"),
    default: "local",
    about:
      "local, fork (of RPC_URL), paper (follows RPC_URL) or gnosis. Only gnosis bets real money.",
  },
  RPC_URL: {
    type: is.listOf(is.rpcUrl),
    default: "",
    secret: "url",
    about:
      "Needed on gnosis, paper and fork. Further URLs, after commas, are fallbacks. Take them from different providers: rpc.gnosischain.com and gateway.fm may share a backend. With a wss:// URL among them, schedule --watch is told of each block.",
  },
  PRIVATE_KEY: {
    type: is.privateKey,
    secret: "value",
    about: "The agent's wallet. Only NETWORK=gnosis signs with it.",
  },
  SUBGRAPH_URL: {
    ...secretUrl,
    about: "An Omen subgraph that suggests markets. With none, they are found from chain logs.",
  },
  OLAS_URL: {
    ...secretUrl,
    default: "https://mech-analytics-api.autonolas.tech",
    about: "Where `dataset --from olas` reads Olas's scored forecasts.",
  },
  MAX_HEAD_AGE_SECONDS: {
    type: is.whole(1),
    default: "180",
    about: "On gnosis and paper, an RPC whose newest block is older than this is not used.",
  },
  PAPER_XDAI: {
    type: is.xdai,
    default: "10",
    about: "The play money that an agent on NETWORK=paper starts with.",
  },
  FORK_BLOCK: {
    type: is.whole(0),
    unset: "the newest",
    about: "The block at which NETWORK=fork leaves the real chain.",
  },
  WORLD_SEED: {
    type: is.whole(0),
    default: "1",
    about: "Seeds the fictional markets of the local chain.",
  },

  DATA_DIR: {
    section: "Memory",
    type: is.text,
    default: ".tardigrade",
    path: true,
    about: "The folder of the store, the log and the local chain.",
  },
  BACKUP_DIR: {
    type: is.text,
    unset: "backups in DATA_DIR",
    path: true,
    about: "A folder that you have made on another disk, for `backup` and the daily backup.",
  },
  DATABASE_URL: {
    type: is.word(
      "a URL that starts with postgres://, or unset for SQLite",
      /^postgres(ql)?:\/\/\S+$/,
    ),
    unset: "SQLite in DATA_DIR",
    secret: "url",
    about: "A Postgres database for the store, which many agents and machines can share.",
  },
  AGENT_NAME: {
    type: is.word("up to 64 letters, digits, dots, dashes and underscores", /^\w[\w.-]{0,63}$/),
    default: "default",
    about: "Each name has its own books and prompt on each network.",
  },

  OPENAI_API_KEY: {
    section: "Model",
    ...apiKey,
    about: "With neither this nor OPENAI_BASE_URL, the reflex brain runs, at no cost.",
  },
  OPENAI_BASE_URL: {
    ...secretUrl,
    unset: "OpenAI",
    about: "Any OpenAI-compatible server, such as http://127.0.0.1:8080/v1.",
  },
  MODEL: {
    type: is.text,
    unset: "gpt-6-luna at OpenAI",
    about: "The model's name. Needed with any server but OpenAI's.",
  },
  LLM_API: {
    type: is.oneOf("responses", "chat"),
    unset: "responses at OpenAI, chat elsewhere",
    about: "responses, or chat for Chat Completions.",
  },
  LLM_PROTOCOL: {
    type: is.oneOf("tools", "text", "react"),
    default: "tools",
    about: "How the model calls Functions: tools (native), text, as in Sum(2, 3), or react.",
  },
  LLM_PRICE_INPUT: {
    type: is.decimal,
    unset: "looked up",
    about: "USD per million input tokens. A model that runs on this machine is free.",
  },
  LLM_PRICE_OUTPUT: {
    type: is.decimal,
    unset: "looked up",
    about: "USD per million output tokens.",
  },
  LLM_REASONING: {
    type: is.oneOf("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    unset: "the provider's",
    about: "How hard the model reasons: none, minimal, low, medium, high, xhigh or max.",
  },
  LLM_MAX_OUTPUT_TOKENS: {
    type: is.whole(16, 1_000_000),
    unset: "4096, doubled up to 32768 as the model needs it",
    about: "Tokens in one reply, reasoning included.",
  },
  LLM_SECONDS: {
    type: is.whole(1, 3600),
    default: "120",
    about: "How long to wait for one reply. Raise it for a slow local model.",
  },
  BRAIN: {
    type: is.oneOf("llm", "reflex"),
    default: "llm",
    about: "With reflex, the model only forecasts and plain rules do the rest, which costs least.",
  },
  FRUGAL_MODEL: {
    type: is.text,
    unset: "MODEL",
    about: "A cheaper model on the same server, for when the runway is short.",
  },
  FRUGAL_PRICE_INPUT: {
    type: is.decimal,
    unset: "LLM_PRICE_INPUT",
    about: "USD per million input tokens of FRUGAL_MODEL.",
  },
  FRUGAL_PRICE_OUTPUT: {
    type: is.decimal,
    unset: "LLM_PRICE_OUTPUT",
    about: "USD per million output tokens of FRUGAL_MODEL.",
  },

  FORECASTERS: {
    section: "Research",
    type: is.listOf(is.word("the name of a forecaster, such as base-rate", /^\w[\w.-]*$/)),
    unset: "base-rate,rules,model with play money, and model on gnosis",
    about: "Who may earn stakes, separated by commas. Name your own forecasters here too.",
  },
  FORECAST_SAMPLES: {
    type: is.whole(1, 10),
    default: "1",
    about: "How many answers of the model are averaged into one forecast.",
  },
  TAVILY_API_KEY: {
    ...apiKey,
    about: "Searches the web with Tavily, at a cost that goes on the books.",
  },
  TAVILY_URL: {
    ...secretUrl,
    default: "https://api.tavily.com",
    about: "Where Tavily's API is.",
  },
  SEARXNG_URL: {
    ...secretUrl,
    about: "Searches the web with a SearXNG server that has JSON switched on.",
  },
  WIKIPEDIA_URL: {
    ...secretUrl,
    default: "https://en.wikipedia.org",
    about: "The Wikipedia that SearchWikipedia asks.",
  },
  WIKIPEDIA_CONTACT: {
    type: is.word(
      "an email address or a URL, in plain ASCII",
      /^(?=[!-'*-~]+$)(https?:\/\/.+|.+@.+\..+)$/,
    ),
    about:
      "Your email address or URL, for the User-Agent. Wikipedia asks for it, and allows few requests without.",
  },
  ALLOWED_HOSTS: {
    type: is.listOf(
      is.word("a host, or host:port, in lower case", /^([a-z0-9._-]+|\[[0-9a-f:.]+\])(:\d{1,5})?$/),
    ),
    default: "",
    about: "Hosts that BrowseWebsite may read although their address is not public.",
  },

  MAX_STEPS: {
    section: "Thinking",
    type: is.whole(1),
    default: "30",
    about: "Steps in one waking.",
  },
  MAX_TOKENS: { type: is.whole(1), default: "200000", about: "Tokens in one waking." },
  MAX_SECONDS: { type: is.whole(1, 86_400), default: "300", about: "The length of one waking." },
  MAX_CONTEXT_TOKENS: { type: is.whole(1), default: "12000", about: "Tokens in one request." },
  PRECISION_THRESHOLD: {
    type: is.share,
    default: "0.4",
    about: "Below this precision the agent adapts, and tries another way. 0 switches that off.",
  },
  VERIFY_ATTEMPTS: {
    type: is.whole(1, 10),
    default: "3",
    about: "How often a task is tried under --verify.",
  },
  MAX_DAILY_THINKING_XDAI: {
    type: is.xdai,
    default: "0.25",
    about: "What models and searches may cost in a day.",
  },

  RESERVE_XDAI: {
    section: "Money",
    type: is.xdai,
    default: "0.1",
    about: "Native xDAI that only a withdrawal, and the gas for recovering funds, may touch.",
  },
  MAX_BET_XDAI: { type: is.xdai, default: "1", about: "One bet. A send counts as a bet does." },
  MAX_MARKET_XDAI: { type: is.xdai, default: "2", about: "The stake in one market." },
  MAX_DAILY_XDAI: { type: is.xdai, default: "5", about: "Bets and sends in a day." },
  MAX_CLAIM_XDAI: {
    type: is.xdai,
    default: "0",
    about: "What Functions may have locked in claims, such as bonds, in place of the caps on bets.",
  },
  MAX_EXPOSURE: {
    type: is.share,
    default: "0.5",
    about: "The share of net worth in open positions, holdings and claims, which count at cost.",
  },
  MAX_DRAWDOWN: {
    type: is.share,
    default: "0.3",
    about:
      "The most that bets may lose of the peak of net worth, as a share. Open bets count as lost.",
  },
  EXPLORE_SHARE: {
    type: is.share,
    unset: "0.02, and at most 0.2 xDAI",
    about:
      "The share of net worth that a brain may put at risk in a day without an earned edge: in bets, in sends to others and through your Functions.",
  },
  TIMERS_SPEND: {
    type: is.oneOf("on", "off"),
    unset: "off on gnosis, else on",
    about: "Whether a timer that the model set may spend.",
  },
  SAVINGS: {
    type: is.oneOf("on", "off"),
    default: "on",
    about: "Whether idle xDAI is put into sDAI.",
  },
  OPERATOR_ADDRESS: { type: is.address, about: "Your own wallet, to which money may be sent." },
  SAFE_ADDRESS: {
    type: is.safeAddress,
    about: "A Safe of yours that holds the agent's savings as sDAI, under a spending limit.",
  },
  ALLOWED_RECIPIENTS: { type: addresses, default: "", about: "Who else may be sent xDAI." },
  ALLOWED_CONTRACTS: {
    type: addresses,
    default: "",
    about: "Contracts that may be paid, beside vetted markets and Omen's own.",
  },

  MARKET_CREATORS: {
    section: "Markets",
    type: addresses,
    default: Object.values(creators).join(","),
    about: "Whose markets may be traded.",
  },
  MARKETS_INCLUDE: {
    type: is.terms,
    default: "",
    about:
      "If set, only markets that match one of these words, phrases, categories or addresses are bought.",
  },
  MARKETS_EXCLUDE: {
    type: is.terms,
    default: "",
    about: "Markets that match one of these are never bought, such as sports, world cup.",
  },
  MAX_DAYS_TO_CLOSE: {
    type: is.decimal,
    about: "Markets that close later than this are not bought.",
  },
  MAX_SLIPPAGE: {
    type: is.share,
    default: "0.01",
    about: "How much worse than its quote a trade may come out, as a share.",
  },
  MAX_PRICE_IMPACT: {
    type: is.share,
    default: "0.2",
    about: "How far a trade's average price may be from the pool's price before it, as a share.",
  },
  MAX_MARKET_FEE: { type: is.share, default: "0.05", about: "A pool's fee, as a share." },
  MIN_LIQUIDITY_XDAI: { type: is.xdai, default: "1", about: "The shallowest pool to buy from." },
  CLOSE_MARGIN_MINUTES: {
    type: is.whole(0),
    default: "60",
    about: "Buying stops this long before a market closes.",
  },
  LOOKBACK_DAYS: {
    type: is.whole(1, 3650),
    default: "14",
    about: "How far back chain logs are first searched for markets.",
  },
  HISTORY_DAYS: {
    type: is.whole(1, 3650),
    default: "45",
    about:
      "How far back the prices and outcomes of markets are read, for forecasters to learn from.",
  },

  MAX_DAILY_GAS_XDAI: {
    section: "Gas",
    type: is.xdai,
    default: "0.05",
    about: "What gas may cost in a day. A brain leaves the last fifth to upkeep.",
  },
  MIN_TIP_GWEI: {
    type: is.gwei,
    default: "1",
    about: "The lowest tip, whatever the RPC suggests. A bet on a new market may tip more.",
  },
  MAX_FEE_GWEI: { type: is.gwei, default: "50", about: "The highest price of a unit of gas." },
  RECEIPT_SECONDS: {
    type: is.whole(1, 3600),
    default: "20",
    about: "How long to wait for a receipt before raising the fee.",
  },

  PROFILE: {
    section: "Life",
    type: is.profile,
    default: "just-born",
    about:
      "How it starts life: just-born, trader (which skips the lessons), or a Markdown file of your own.",
  },
  FUNCTIONS: {
    type: is.listOf(is.word("the name of a family, such as markets", /^[\w-]+$/)),
    unset: "the profile's",
    about: "The families of Functions that are switched on, separated by commas.",
  },
  FUNCTIONS_DIR: { type: is.text, path: true, about: "A folder of your own Function classes." },
  SCHEDULE: {
    type: is.word("a cron expression, such as 0 */6 * * *", /^(@\w+|\S+( +\S+){4,5})$/),
    default: "0 */6 * * *",
    about: "When to wake, as a cron expression in UTC.",
  },
  WAKE_MODEL: {
    type: is.oneOf("to-learn", "on-change"),
    unset: "to-learn, or on-change for a brain of your own",
    about:
      "What wakes the model under schedule and --if-needed: something to learn, while the reflex forecasts and stakes, or any change, such as a new market.",
  },
  WATCH_SECONDS: {
    type: is.between(0.1, 60),
    default: "2",
    about:
      "The longest that schedule --watch goes without a look for new markets. It also looks when a block is due, unless this is over two blocks.",
  },

  ALERT_WEBHOOK_URL: {
    section: "Alerts",
    ...secretUrl,
    about: "Gets each alert as JSON. A Slack or Discord webhook works as it is.",
  },
  TELEGRAM_BOT_TOKEN: {
    type: is.word("a bot token, such as 123456:ABC-DEF", /^[\w:-]+$/),
    secret: "value",
    about: "The Telegram bot that sends alerts and takes commands. Give each agent its own.",
  },
  TELEGRAM_CHAT_ID: {
    type: is.word("a chat's number or a channel's @name", /^(-?\d+|@\w+)$/),
    about: "The Telegram chat that gets them.",
  },
  TELEGRAM_USER_ID: {
    type: is.word("a Telegram user's number", /^[1-9]\d*$/),
    unset: "the user of a private TELEGRAM_CHAT_ID",
    about: "The one user whose commands count in that chat.",
  },
  TELEGRAM_API_URL: {
    ...secretUrl,
    default: "https://api.telegram.org",
    about: "The Bot API server, if you run your own.",
  },
  DIGEST: {
    type: is.oneOf("daily", "weekly", "off"),
    default: "daily",
    about: "How often a digest goes to the alert channels. None is sent when nothing has happened.",
  },
  HEARTBEAT_URL: {
    ...secretUrl,
    about:
      "Fetched after each waking that tended the wallet, so that a monitor can notice silence.",
  },
} as const satisfies Record<string, Setting>;

/** The table as rows, for code that treats every setting alike. */
export const SETTING_ROWS = Object.entries(SETTINGS) as [keyof typeof SETTINGS, Setting][];
