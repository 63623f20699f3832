import pMap from 'p-map';
import * as z from 'zod';
import { validate } from '../base/validate.ts';
import { readYaml, writeYaml } from '../base/yaml/index.ts';
import { parseImage } from '../model/image.ts';
import { imagesLockOf } from '../model/images-lock.ts';
import type { Registry } from './registry.ts';

export const IMAGE_LOCK = '.imgpkg/images.yml';
const MAX_IMAGES = 1000;

const Pinned = z.string().refine((image) => parseImage(image)?.digest, 'must name an image by its digest');
const ImagesLock = imagesLockOf(Pinned, MAX_IMAGES);

/**
 * A bundle's image lock, pointing at the bundle's own repository if every image has been copied there. `imgpkg copy`
 * leaves a tag that says so; without it, each image is looked for.
 */
export async function relocated(
  content: Buffer,
  registry: Registry,
  repository: string,
  bundle: string,
): Promise<Buffer> {
  const [document = { value: {}, placeOf: () => ({ file: IMAGE_LOCK }) }] = readYaml(content, IMAGE_LOCK);
  const lock = validate(ImagesLock, document);
  const digestOf = (image: string) => parseImage(image)?.digest as string;
  const [first, ...others] = new Set(lock.images.map(({ image }) => digestOf(image)));
  if (!first) return content;
  const copied =
    (await registry.has(`${bundle.replace(':', '-')}.image-locations.imgpkg`)) ||
    ((await registry.has(first)) &&
      (await pMap(others, (each) => registry.has(each), { concurrency: 8 })).every(Boolean));
  if (!copied) return content;
  const images = lock.images.map((entry) => ({ ...entry, image: `${repository}@${digestOf(entry.image)}` }));
  return Buffer.from(writeYaml({ ...lock, images }));
}
