// NiFi's expression language: a property's text is compiled once to closures, then evaluated for each item.
export { type Attributes, type Host, NO_ATTRIBUTES } from './declaration.ts';
export { type JavaPattern, javaPattern, quotePattern } from './java/pattern.ts';
export { fillParameters } from './parameters.ts';
export { compileProperty, type Property } from './property.ts';
