// All that the folders above this one may know of Omen. Lint keeps them out of omen/.
export { buy, readAheadOfBuy } from "./omen/buy.js";
export { discoverMarkets } from "./omen/discover.js";
export { findMarket } from "./omen/findMarket.js";
export { getDiscoveryState } from "./omen/followLogs.js";
export { type LookCursor, lookForMarkets } from "./omen/lookForMarkets.js";
export { measureDiscovery } from "./omen/measureDiscovery.js";
export { type PaperPool, savePaperPool } from "./omen/paperPools.js";
export { fillInMarket, isMarketStep, type MarketInBlock, readInBlock } from "./omen/paperTrades.js";
export { type PoolAtBlock, replayPool } from "./omen/pricePath.js";
export { categoryOf, MAX_TITLE_LENGTH } from "./omen/question.js";
export { type LiveMarket, readMarket, readMarkets, readPendingAnswer } from "./omen/readMarkets.js";
export { redeem } from "./omen/redeem.js";
export { sell } from "./omen/sell.js";
export { askSubgraph } from "./omen/subgraph.js";
export { indexOf } from "./omen/trade.js";
