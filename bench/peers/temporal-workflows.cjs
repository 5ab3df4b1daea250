const { proxyActivities, proxyLocalActivities } = require('@temporalio/workflow');

const { command } = proxyActivities({ startToCloseTimeout: '1 minute' });
const { add } = proxyLocalActivities({ startToCloseTimeout: '1 minute' });

exports.chain = async (count) => {
  for (let step = 0; step < count; step++) await command('true');
};
exports.fan = (count) => Promise.all(Array.from({ length: count }, () => command('true')));
exports.additions = async (count) => {
  for (let sum = 0; sum < count; ) sum = await add(sum);
};
