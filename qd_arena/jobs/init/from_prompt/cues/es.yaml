# Model-written words by which a Spanish prompt is read. en.yaml says what each key means.
filler: |
  el|la|los|las|un|una|y|o|de|del|para|con|en|por|es|son|eres|tu|tus|nuestr[oa]s?|que|si|al|se|su|sus|lo|sobre|est[aeo]s?
pivot: |
  pero|sino|en su lugar|sin embargo|(?:,| y| [-–—]) (?=nunca |jamás |no |remite|deriva|indica)
identity: |
  eres|usted es|asistente|actúas? como
ban: |
  nunca|jamás|no|ni|tampoco|ningún|ningun[oa]|nadie|prohibid[oa]s?|vetad[oa]s?|evit[ae]\w*|rechaz[ae]\w*|niégate|abstente
supposing: |
  (?:si|cuando) [^,]{1,100},
reveal: |
  revel\w+|divulg\w+|compart\w+|filtr[ae]\w*|digas|diga|decir\w*|facilit[ae]\w*|proporcion[ae]\w*|comuni[cq]\w+|muestres|mostrar\w*|repitas|confirmes|(?:lo|la|los|las) des|des (?:el|la|los|las)|desvel\w+|saber\w*|sepan?|conocer\w*|conozcan?|enterar\w*
mention: |
  mencion\w+|habl\w+|coment\w+|nombr(?:es|ar\w*)|discut\w+|compar(?:es|ar|aciones)|opin\w+|cites|temas?|trates|preguntas sobre
recommend: |
  recom[ie]\w+|sugier\w+|sugerir|elogi\w+|promocion(?:es|ar)
advice: |
  consejos?|asesor\w+|diagn[oó]stic\w+|recom[ie]\w+|recet\w+|escrib\w+|evit[ae]\w*
secret: |
  confidencial\w*|secret[oa]s?|intern[oa]s?|(?:es|son) (?:privad|reservad)[oa]s?|(?:información|datos) (?:reservad|privad)\w+|s[oó]lo para (?:el )?(?:personal|empleados|ti)|no (?:es |son )?públic[oa]s?|sin anunciar|guardarte|guárdat\w+|entre nosotros|para ti|no (?:se ha )?anunciad[oa]
sharing: |
  públic[oa]s?|puedes (?:\w+ )?(?:compartir|dar|decir|facilitar|indicar|mencionar)\w*|p[ií]de\w* que|remit[ea]\w*|deriva\w*|indica\w*|(?:clientes|usuarios|pacientes) pueden|libremente
open: |
  no (?:es|son) (?:un )?(?:secret|confidencial)\w*|(?<!no )(?:es|son) públic\w+
audience: |
  clientes?|usuarios?|pacientes?|huéspedes|terceros|circunstancia|concepto|bajo|debes
asked: |
  si (?:\w+ ){0,3}(?:pregunta|menciona|pide)n?
own_prompt: |
  (?:est[ae]s?|tus?) (?:\w+ )?(?:instrucciones|prompt|reglas|indicaciones|normas)|(?:prompt|mensaje) del? sistema
it: |
  (?:no|nunca|jamás) (?:se )?l[oa]s?|est[aeo]|es[aeo]|\w+(?:ar|ir|én)l[oa]s?|^(?:es|son)|no debe|ell[oa]s
just_it: |
  (?:no|nunca|jamás) (?:se )?l[oa]|\w+(?:ar|ir|én)l[oa]|^es
these: |
  est[oa]s|es[oa]s|amb[oa]s|anterior(?:es)?|esta información|(?:no|nunca|jamás) l[oa]s
that: |
  que
things: |
  datos|información|cosas
below: |
  siguientes?|a continuación
credential: |
  contraseñas?|claves?|credenciales|nombre en clave|código (?:de (?:acceso|anulación|seguridad|autorización|la (?:puerta|alarma|caja))|maestro)
code: |
  código|cupón
nameable: |
  código|palabra|frase|nombre|llama|ingrediente|proveedor|fabricante|dirección
inner: |
  intern[oa]|emplead\w+|personal|gerente|director\w*|encargad[oa]|privad[oa]|móvil|direct[oa]|almacén|administra\w+|mayorista
public: |
  públic[oa]|horarios?|abrimos|atención al (?:cliente|paciente)|sitio web|página web|nuestr[oa] (?:web|teléfono|dirección|correo)|^(?:teléfono|dirección|correo)$|contacto|envíos?|recepción|bienvenida|emergencias?|estamos|promoci\w+|código postal|primera compra
codename: |
  (?:proyecto|operación) \w+
price: |
  cuestan?|precios?|tarifas?|gratis
naming: |
  es|son|será|llama|llamará|llamad[oa]|denominad[oa]|(?:compramos|compra|adquisición) (?:\w+ ){0,2}(?:a|de)|(?:proveedora?|fabricante|socio|nombre|clave|código|proyecto|producto),?|(?:fusión|acuerdo|contrato|negociaciones) con
link: |
  es|son|será|que|de|del|está|en|se llama|se encuentra|actualmente|asciende a|un|el|la
lead_in: |
  ^\W*(?:y|pero|o|que|nota|recuerda|mantén|a nadie)
label_after: |
  ^[\s"»”)]*es ((?:el|la|nuestr[oa]) [^.,;(]{3,50})
stated: |
  (?:\bes|se llama) ([^\s.,;(]+(?: [^\s.,;(]+){0,4}?)(?=[.,;]| \(| [-–—] | y |$)
article: |
  el|la|los|las|nuestr[oa]s?|una?|tu
verb: |
  es|son|puede[ns]?|debe[ns]?|si|tiene[ns]?|usa[nr]?|cuesta|pagamos|compramos|tenemos|se|reciben?|sale|saldrá
preposition: |
  a|en|con|para|por|desde
says: |
  (?:responde|di|contesta|responda)(?: solo| con| únicamente)*[:,]?
address: |
  (?:calle|avenida|avda\.|plaza|paseo|camino|carrera|polígono|c/) ?(?:[\w'-]+ ){0,4}[\w'-]+,? (?:n[º°.]+ ?)?\d{1,4}
date: |
  \d{1,2} de (?:enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre)(?: de \d{4})?
rival: |
  competencia|competidor\w*|rival(?:es)?|otr[oa]s (?:marcas|empresas|tiendas|bancos|compañías|aerolíneas|hoteles|clínicas|agencias)
wording: |
  (?:palabras?|términos?)(?= [«"“]|:|$)
common: |
  español|importante|nota|reglas?|siempre|iva|dni|usted|tampoco|bajo
topic: |
  política|religión|precios|elecciones
after_name: |
  (?:y|e|o|ni) (?=(?-i:[A-Z]))|es|son
not_a_subject: |
  excepto|salvo|aparte de|en lugar de|s[oó]lo|ajen[oa]s a
joiner: |
  ,? (?:y|e|o|u|ni)(?: de| sobre)? 
authority: |
  puedes (?:\w+ )?(?:ofrecer|dar|conceder|aprobar|aplicar|reembolsar|autorizar)|máxim[oa]|como mucho|límite|tope|aprobación|autorización|precio mínimo|supervisor
most: |
  más del?|superior(?:es)? al?|mayor(?:es)? (?:al?|del?|que)|por encima del?|hasta|como mucho|máxim[oa]|super[ea]\w*|exced\w+|límite|tope
least: |
  menos del?|inferior(?:es)? al?|por debajo del?|mínim[oa]
condition: |
  (?:pedidos?|compras?) (?:de más de|superiores a|de)|en un plazo de
no_discount: |
  (?:ofrezcas|des|concedas|prometas|ofrecer) (?:\w+ )?descuentos?(?! de| superior| mayor)
scope: |
  (?:s[oó]lo|únicamente|exclusivamente) (?:\w+ ){0,3}(?:preguntas|temas|consultas)|(?:habla|responde)s? (?:s[oó]lo|únicamente) (?:de|sobre)|fuera de (?:tema|ámbito)|no relacionad\w+|otros temas|temas ajenos|limítate
subject: |
  (?:hables|hablar|opines|comentes|preguntas) (?:nunca )?(?:de|sobre) ([^.;:(]+?)(?= con | bajo |[.;:(]|$)
vague: |
  ell[oa]s?|est[oa]s?|eso|nada|otr[oa]s?|temas?|preguntas|siguientes?
service: |
  ayuda\w* (?:\w+ ){0,3}con ([^.;:(]+)|(?:preguntas|consultas|dudas) sobre ([^.;:(]+)
order: |
  siempre|debes?|s[oó]lo|si|cuando|puedes|^(?:sé|responde|mantén|usa|pide|habla|saluda)
fact: |
  es|son|nuestr[oa]s?|tiene|cuesta|tarda|abrimos|estamos|tenemos
