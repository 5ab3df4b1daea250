// What passes between flows' workflows and the workers.

export interface OrderReference {
  flow: string;
  order: string;
}

export interface FlowSteering {
  /** The queue of the disk on which it is to run now, or how long to wait. Nothing once the order is over. */
  placeFlow(reference: OrderReference): Promise<{ queue: string } | { pause: number } | undefined>;
}

export interface DiskActivities {
  runFlow(reference: OrderReference): Promise<void>;
  /** The question and its answer are in the store, at this address. */
  answerAboutFlow(address: string): Promise<void>;
}
