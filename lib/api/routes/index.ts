import { applicationRoutes } from './applications.ts';
import { auditRoutes } from './audit.ts';
import { automationRoutes } from './automations.ts';
import { backupRoutes } from './backups.ts';
import { declarationRoutes } from './declarations.ts';
import { deploymentRoutes } from './deployments.ts';
import { descriptionRoute } from './description.ts';
import { doctorRoutes } from './doctor.ts';
import { documentRoutes } from './documents.ts';
import { environmentRoutes } from './environments.ts';
import { eventRoutes } from './events.ts';
import { fleetRoutes } from './fleets.ts';
import { insightRoutes } from './insights.ts';
import { liveRoutes } from './live.ts';
import { meRoutes } from './me.ts';
import { notificationRoutes } from './notifications.ts';
import { observerRoutes } from './observers.ts';
import { overviewRoutes } from './overviews.ts';
import { pipelineRoutes } from './pipelines.ts';
import { previewRoutes } from './previews.ts';
import { reportRoutes } from './reports.ts';
import { resourceRoutes } from './resources.ts';
import { reviewRoutes } from './review.ts';
import { sentinelRoutes } from './sentinels.ts';
import { signInRoutes } from './sign-in.ts';
import { stackRoutes } from './stacks.ts';
import { terraformRoutes } from './terraform.ts';
import { tokenRoutes } from './tokens.ts';

const DESCRIBED = [
  ...meRoutes,
  ...applicationRoutes,
  ...liveRoutes,
  ...terraformRoutes,
  ...stackRoutes,
  ...deploymentRoutes,
  ...reviewRoutes,
  ...pipelineRoutes,
  ...sentinelRoutes,
  ...fleetRoutes,
  ...eventRoutes,
  ...observerRoutes,
  ...overviewRoutes,
  ...previewRoutes,
  ...automationRoutes,
  ...environmentRoutes,
  ...reportRoutes,
  ...notificationRoutes,
  ...auditRoutes,
  ...insightRoutes,
  ...resourceRoutes,
  ...declarationRoutes,
  ...documentRoutes,
  ...tokenRoutes,
  ...signInRoutes,
  ...backupRoutes,
  ...doctorRoutes,
];

/** The one route table. The server, the OpenAPI document and the client's types all come from it. */
export const ROUTES = [...DESCRIBED, descriptionRoute(DESCRIBED)];
