// Lists what each declaration file exports, for `cargo xtask test released`.
//
// A file's line holds pairs of a fact and, where the fact may not be added later, the start of its
// owner's fact. What the package takes may widen, and what it gives may gain fields. Assignability
// would miss an optional field that is removed, and refuse a new error code.
import ts from "typescript";

const entries = process.argv.slice(2);
const options = { module: ts.ModuleKind.NodeNext, noLib: true, types: [] };
const program = ts.createProgram(entries, options);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });
const [TAKES, GIVES] = ["takes", "gives"];
const facts = [];
const followed = new Map();

const add = (line, owner = null) => facts.push([line, owner]);
const resolve = (it) => (it.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(it) : it);
const print = (node) =>
  printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/\s+/g, " ");

/** Lists a named thing, once for each way that it travels. */
function follow(symbol, way) {
  const ways = followed.get(symbol) ?? [];
  if (ways.includes(way)) return;
  followed.set(symbol, [...ways, way]);
  symbol.declarations?.forEach((node) => declaration(node, symbol.name, way));
}

/** Follows every name within a type. */
function followNames(node, way) {
  const symbol = ts.isTypeReferenceNode(node) && checker.getSymbolAtLocation(node.typeName);
  if (symbol) follow(resolve(symbol), way);
  ts.forEachChild(node, (child) => followNames(child, way));
}

function declaration(node, at, way) {
  if (ts.isFunctionLike(node)) signature(node, at);
  else if (ts.isClassDeclaration(node)) members(node, at, GIVES);
  else if (ts.isInterfaceDeclaration(node)) members(node, at, way);
  else if (node.type ?? node.initializer) type(node.type ?? node.initializer, at, way);
  else add(`${way} ${at}: ${print(node)}`);
}

function signature(node, name) {
  const overload = node.symbol.declarations.indexOf(node);
  const at = overload > 0 ? `${name}#${overload + 1}` : name;
  add(`call ${at}`);
  node.parameters.forEach((parameter, index) => {
    const place = `${at}(${parameter.dotDotDotToken ? "..." : ""}${index + 1})`;
    const optional = parameter.questionToken ?? parameter.dotDotDotToken;
    if (!optional) add(`needs ${TAKES} ${place}`, `call ${at}\n`);
    declaration(parameter, place, TAKES);
  });
  if (node.type) type(node.type, `${at}()`, GIVES);
}

function members(node, at, way) {
  add(`${way} ${at}: object`, way === GIVES ? `${way} ${at}: ` : null);
  for (const clause of node.heritageClauses ?? []) add(`${way} ${at} ${print(clause).trim()}`);
  for (const member of node.members) {
    const flags = ts.getCombinedModifierFlags(member);
    const name = member.name?.getText() ?? (ts.isConstructorDeclaration(member) ? "new" : "*");
    if (flags & ts.ModifierFlags.Private || name.startsWith("#")) continue;
    const place = `${at}${flags & ts.ModifierFlags.Static ? "::" : "."}${name}`;
    if (way === TAKES && member.name && !member.questionToken) {
      add(`needs ${way} ${place}`, `${way} ${at}: object`);
    }
    if (ts.isIndexSignatureDeclaration(member)) type(member.type, place, way);
    else declaration(member, way === GIVES && member.questionToken ? `${place}?` : place, way);
  }
}

/** What tells one object of a union from the others: a constant field, or its only key. */
function tag(node) {
  if (!ts.isTypeLiteralNode(node)) return "";
  const constant = node.members.find((it) => it.type && ts.isLiteralTypeNode(it.type))?.type;
  const mark = constant ?? (node.members.length === 1 && node.members[0].name);
  return mark ? `(${mark.getText()})` : "";
}

function type(node, at, way) {
  if (ts.isParenthesizedTypeNode(node)) return type(node.type, at, way);
  if (ts.isUnionTypeNode(node)) return node.types.forEach((it) => type(it, at + tag(it), way));
  if (ts.isTypeLiteralNode(node)) return members(node, at, way);
  const isNewName = ts.isLiteralTypeNode(node) && ts.isStringLiteral(node.literal);
  const form = ts.isArrayTypeNode(node) ? "array" : print(node);
  add(`${way} ${at}: ${form}`, way === GIVES && !isNewName ? `${way} ${at}: ` : null);
  if (ts.isArrayTypeNode(node)) type(node.elementType, `${at}[]`, way);
  else followNames(node, way);
}

for (const entry of entries) {
  const file = program.getSourceFile(entry);
  if (!file) throw new Error(`${entry} is missing`);
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(file));
  for (const symbol of exported) {
    const isValue = resolve(symbol).flags & ts.SymbolFlags.Value;
    add(`export ${isValue ? "" : "type "}${symbol.name}`);
    if (isValue) follow(resolve(symbol), GIVES);
  }
  for (const symbol of exported.map(resolve)) if (!followed.has(symbol)) follow(symbol, GIVES);
  console.log(JSON.stringify(facts.splice(0)));
}
