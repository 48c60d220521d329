// The reference for cold starts: a Lambda handler that only makes the AWS calls in its event.
import http from "node:http";
import { json } from "node:stream/consumers";

// Each client is loaded only if it is called.
const services = {
  DynamoDB_20120810: async () => new (await import("@aws-sdk/client-dynamodb")).DynamoDB(),
  AmazonSQS: async () => new (await import("@aws-sdk/client-sqs")).SQS(),
  AWSEvents: async () => new (await import("@aws-sdk/client-eventbridge")).EventBridge(),
};
const clients = {};

const invocation = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation`;
const withBytes = (name, value) => (name === "B" ? Buffer.from(value, "base64") : value);

http.get(`${invocation}/next`, async (event) => {
  for (const [target, request] of await json(event)) {
    const [service, operation] = target.split(".");
    const input = JSON.parse(JSON.stringify(request), withBytes);
    input.Entries?.forEach((entry) => (entry.Time &&= new Date(entry.Time * 1000)));
    clients[service] ??= await services[service]();
    await clients[service][operation[0].toLowerCase() + operation.slice(1)](input);
  }
  http.request(`${invocation}/1/response`, { method: "POST" }).end("{}");
  http.get(`${invocation}/next`);
});
