export { addSecrets, findSecretFields, findSecretVariables } from '../secrets/find.ts';
