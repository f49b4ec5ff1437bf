import { UsageError } from "../../../errors.js";
import { nameStore, openAgentStore } from "../../../networks/agentStore.js";
import { describeDigest } from "../../../operator/reports/describeDigest.js";
import { readDigest } from "../../../operator/reports/digest.js";
import { readOwnReport } from "../../../operator/reports/openReports.js";
import { type DigestDelivery, sendDigest } from "../../../operator/reports/sendDigest.js";
import { createRuntime } from "../../../runtime.js";
import { describeLocation } from "../../../store/location.js";
import { type Invocation, printReport, readSettings } from "../../invocation.js";
import { sections } from "../../views/layout.js";
import { viewEvent } from "../../views/waking.js";

const DELIVERIES: Record<DigestDelivery, string> = {
  sent: "Sent.",
  waiting: "A channel has not accepted it. It is kept, and the next waking sends it again.",
  busy: "Another process holds the wallet. The digest is kept, and goes out when a waking ends.",
  "nothing to send": "Nothing was sent.",
};

export async function digest(cli: Invocation, { send }: { send?: boolean }): Promise<void> {
  const settings = readSettings(cli);
  const location = nameStore(settings);
  const preview = (await readOwnReport(settings, readDigest))?.digest;
  if (!preview) {
    throw new UsageError(
      `No agent "${settings.AGENT_NAME}" has ended a waking on ${settings.NETWORK} in ${describeLocation(location)}, so there is no digest. Check DATA_DIR, AGENT_NAME and NETWORK.`,
    );
  }
  if (!send) return printReport(cli, preview, describeDigest);

  const store = await openAgentStore(settings, { location, address: undefined });
  try {
    const { digest = preview, delivery } = await sendDigest(
      createRuntime(settings, {
        store,
        emit: (event) => cli.output.show(event, viewEvent, { aside: true }),
      }),
    );
    if (delivery === "waiting") cli.exitCode = 1;
    printReport(cli, { ...digest, delivery }, (it) =>
      sections(describeDigest(it), DELIVERIES[delivery]),
    );
  } finally {
    await store.close();
  }
}
