import { CfnOutput, type Stack } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { Davit } from './index.ts';

const arnsOf = (roles: IRole[]) => roles.map(({ roleArn }) => roleArn).join();

export function addOutputs(stack: Stack, davit: Davit): void {
  const outputs = {
    Url: davit.url,
    WebhookUrl: `${davit.url}/webhooks/REPOSITORY`,
    DomainTarget: davit.domainTarget,
    AdminTokenCommand:
      `aws secretsmanager get-secret-value --region ${stack.region} --secret-id ${davit.adminToken.secretArn} ` +
      '--query SecretString --output text',
    RolesToTrust: arnsOf(davit.rolesToTrust),
    TerraformRolesToTrust: arnsOf(davit.terraformRolesToTrust),
    TableName: davit.table.tableName,
    BucketName: davit.bucket.bucketName,
    KeyArn: davit.key?.keyArn,
    AlarmTopic: davit.alarmTopic?.topicArn,
    RedriveCommand: davit.deadLetterQueues
      .map(({ queueArn }) => `aws sqs start-message-move-task --region ${stack.region} --source-arn ${queueArn}`)
      .join('; '),
  };
  for (const [name, value] of Object.entries(outputs)) if (value) new CfnOutput(stack, name, { value });
}
