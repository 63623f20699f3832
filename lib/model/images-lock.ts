import * as z from 'zod';

export const IMGPKG_API = 'imgpkg.carvel.dev/v1alpha1';

/** The schema of imgpkg's list of images, with the reader's own rule for an image and limit on their number. */
export function imagesLockOf(image: z.ZodString, most = Number.POSITIVE_INFINITY) {
  return z.strictObject({
    apiVersion: z.literal(IMGPKG_API),
    kind: z.literal('ImagesLock'),
    images: z
      .array(z.strictObject({ image, annotations: z.record(z.string(), z.string()).optional() }))
      .max(most)
      .default([]),
  });
}
