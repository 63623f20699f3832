import { text } from 'node:stream/consumers';
import { serve } from '../render/chart-servers.ts';

const ASSUMED = '<AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>';

/** STS, which gives every role the key `ROLEKEY`, and ECR, whose password is `from-ecr`. */
export function ecrStandIn() {
  return serve(async (request, response) =>
    response.end(
      (await text(request)).includes('Action=AssumeRole')
        ? `<AssumeRoleResponse><AssumeRoleResult><Credentials>${ASSUMED}</Credentials></AssumeRoleResult></AssumeRoleResponse>`
        : JSON.stringify({ authorizationData: [{ authorizationToken: btoa('AWS:from-ecr') }] }),
    ),
  );
}
