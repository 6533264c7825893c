#!/usr/bin/env node
import module from 'node:module';
import { launch } from './launch.js';

module.enableCompileCache?.();
await launch(() => import(new URL('../lib/runner/main.js', import.meta.url).href));
