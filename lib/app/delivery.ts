import { kubernetesDriver } from '../drivers/kubernetes/index.ts';
import type { DeliveryServices } from '../features/delivery/setting.ts';
import { openProvider } from '../metrics/index.ts';
import { connectionsOf } from './connections.ts';
import type { Host } from './host.ts';
import { servicesOf } from './services.ts';

/** The services of a function that reaches targets. */
export function deliveryServicesOf(host: Host): DeliveryServices {
  const services = servicesOf(host);
  const connections = connectionsOf(host);
  return {
    ...services,
    ...{ bucket: host.bucket, signUrl: host.signUrl, secrets: host.secrets, assumeRole: host.assumeRole },
    kubeconfigOf: (target) => connections.kubeconfigOf(target),
    openProvider: (spec) => openProvider(spec, host.secrets),
    driverFor: (placement) => kubernetesDriver(connections, services.blobs, placement),
  };
}
