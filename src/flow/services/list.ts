import type { Service } from '../processor.ts';

export const services: Service[] = [];
